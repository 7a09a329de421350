<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

/**
 * One server's entry in config/roxy.php.
 *
 * @internal
 */
final class ServerConfig
{
    /** The keys that are not options of Server, with their defaults. */
    private const OWN_KEYS = [
        'discover' => null,
        'register' => null,
        'configure' => null,
        'principal' => null,
        'user' => null,
        'events' => false,
        'task_queue' => false,
    ];

    /** @var array<string, mixed> */
    public readonly array $options;

    /** @var list<string> */
    public readonly array $directories;

    /** @var list<class-string> */
    public readonly array $classes;

    public readonly bool $hasEvents;

    /** @var array{connection?: string, queue?: string, timeout?: int}|null */
    public readonly ?array $taskQueue;

    /** @var array<string, string|null> */
    private readonly array $hooks;

    public function __construct(string $name)
    {
        /** @var array<string, array<string, mixed>> $servers */
        $servers = config('roxy.servers', []);
        $entry = $servers[$name] ?? throw new \InvalidArgumentException("config/roxy.php has no server \"{$name}\".");
        /**
         * @var array{
         *     discover: string|list<string>|null, register: list<class-string>|null,
         *     configure: string|null, principal: string|null, user: string|null,
         *     events: bool|null, task_queue: bool|array{connection?: string, queue?: string, timeout?: int}|null
         * } $own
         */
        $own = $entry + self::OWN_KEYS;
        $isOpenEnded = $own['discover'] === null && $own['register'] === null;
        if ($isOpenEnded && $own['configure'] === null && count($servers) > 1) {
            throw new \InvalidArgumentException(
                "config/roxy.php has several servers, so \"{$name}\" needs 'discover', 'register' or 'configure': it must not get the others' tools.",
            );
        }

        $this->options = array_diff_key($entry, self::OWN_KEYS);
        $this->directories = $isOpenEnded && count($servers) === 1
            ? array_values(array_filter([app_path('Mcp')], is_dir(...)))
            : (array) ($own['discover'] ?? []);
        $this->classes = $own['register'] ?? [];
        $this->hasEvents = (bool) $own['events'];
        $this->taskQueue = match ($own['task_queue']) {
            true => [],
            false, null => null,
            default => $own['task_queue'],
        };
        $this->hooks = ['configure' => $own['configure'], 'principal' => $own['principal'], 'user' => $own['user']];
    }

    /**
     * Resolves its invokable class anew for each use, as that may depend on scoped services.
     *
     * @param 'configure'|'principal'|'user' $key
     */
    public function hook(string $key): ?\Closure
    {
        $class = $this->hooks[$key] ?? null;

        return (
            $class === null
                ? null
                : static function (object $argument) use ($class): mixed {
                    /** @var callable(object): mixed $hook */
                    $hook = (new CurrentContainer())->get($class);

                    return $hook($argument);
                }
        );
    }
}
