<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Contracts\Auth\Authenticatable;
use Illuminate\Contracts\Bus\Dispatcher;
use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;

/**
 * Builds a server of config/roxy.php.
 *
 * @internal
 */
final class ServerFactory
{
    public readonly GuardUsers $users;

    public readonly LaravelBridge $bridge;

    private readonly ServerConfig $config;

    public function __construct(
        private readonly string $name,
    ) {
        $this->config = new ServerConfig($name);
        /** @var (\Closure(Authenticatable): Principal)|null $principalOf */
        $principalOf = $this->config->hook('principal');
        /** @var (\Closure(Principal): ?Authenticatable)|null $userOf */
        $userOf = $this->config->hook('user');
        $this->users = new GuardUsers($principalOf, $userOf);
        $this->bridge = new LaravelBridge($name, $this->users);
    }

    /** @param array<string, mixed> $overrides Named arguments of Server. */
    public function create(array $overrides = []): Server
    {
        $server = $this->emptyServer($overrides)->register(...$this->config->classes);
        foreach ($this->config->directories as $directory) {
            $server->discover($directory);
        }
        $configure = $this->config->hook('configure');
        if ($configure !== null) {
            $configure($server);
        }

        return $server;
    }

    /** Says whether the task was there to be run. */
    public function runTask(string $id): bool
    {
        $this->bridge->build = fn(): Server => $this->create(['requirePrincipal' => false]);

        return $this->emptyServer([])->runTask($id);
    }

    /** @param array<string, mixed> $overrides */
    private function emptyServer(array $overrides): Server
    {
        $configured = ServerOptions::arguments(
            $this->name,
            $this->config->options,
            (string) config('app.key'),
            storage_path('app/roxy'),
        );

        return new Server(...$overrides + $configured + $this->defaults());
    }

    /** @return array<string, mixed> */
    private function defaults(): array
    {
        $app = app();

        return [
            'logger' => new LazyLogger(),
            'container' => new CurrentContainer(),
            'framework' => $this->bridge,
            'debug' => $app->hasDebugModeEnabled(),
            'requirePrincipal' => !$app->isLocal(),
            'prepare' => $this->users->prepare(...),
            'events' => $this->config->hasEvents ? new EventDispatcher() : null,
            'taskQueue' => $this->config->taskQueue === null ? null : $this->enqueue(...),
        ];
    }

    private function enqueue(string $taskId): void
    {
        app(Dispatcher::class)->dispatch(new RunTask($this->name, $taskId, ...$this->config->taskQueue ?? []));
    }
}
