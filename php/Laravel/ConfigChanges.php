<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Config\Repository;
use Illuminate\Database\Connection;

/**
 * Undoes what middleware has changed in the configuration, such as a tenant's database, together with the
 * connections that were made from it. Under PHP-FPM, they would end with the request.
 *
 * @internal
 */
final class ConfigChanges
{
    private readonly Repository $before;

    /** @var array<string, array<string, object>> By manager and name. */
    private array $madeBefore = [];

    /** @var array<string, array<string, object>> Likewise: those whose settings have changed. */
    private array $affected = [];

    public function __construct()
    {
        $this->before = new Repository(app(Repository::class)->all());
        foreach (array_keys(Managers::ALL) as $manager) {
            $this->madeBefore[$manager] = Managers::made($manager);
        }
    }

    /** Forgets what was made before the change, which a new request would not have had. */
    public function apply(): void
    {
        foreach (array_keys(Managers::ALL) as $manager) {
            $made = Managers::made($manager);
            $changed = array_filter(
                $made,
                fn(string $name): bool => $this->hasChanged($manager, $name),
                ARRAY_FILTER_USE_KEY,
            );
            $this->affected[$manager] = $changed + ($this->affected[$manager] ?? []);
            $old = array_filter(
                $changed,
                fn(object $one, string $name): bool => $this->isOld($manager, $name, $one),
                ARRAY_FILTER_USE_BOTH,
            );
            Managers::keep($manager, array_diff_key($made, $old));
        }
        // This one reads its settings when it is made.
        if (config('database.redis') !== $this->before->get('database.redis')) {
            app()->forgetInstance('redis');
        }
    }

    public function undo(): void
    {
        $this->apply();
        foreach ($this->affected as $manager => $affected) {
            $earlier = $this->madeBefore[$manager];
            foreach (array_intersect_key(Managers::made($manager), $affected) as $name => $one) {
                if (!$one instanceof Connection || $one === ($earlier[$name] ?? null)) {
                    continue;
                }
                $one->disconnect();
            }
            Managers::keep(
                $manager,
                array_diff_key(Managers::made($manager), $affected) + array_intersect_key($earlier, $affected),
            );
        }
        Internals::set(app(Repository::class), ['items' => $this->before->all()]);
    }

    private function hasChanged(string $manager, string $name): bool
    {
        $keys = [Managers::ALL[$manager][1] . ".{$name}", "{$manager}.prefix"];

        return app(Repository::class)->getMany($keys) !== $this->before->getMany($keys);
    }

    private function isOld(string $manager, string $name, object $one): bool
    {
        if (!$one instanceof Connection) {
            return $one === ($this->madeBefore[$manager][$name] ?? null);
        }
        /** @var array<string, mixed> $own */
        $own = $one->getConfig();
        $path = "database.connections.{$name}";
        $isOld = fn(mixed $value, string $key): bool => (
            is_scalar($value)
            && $value === $this->before->get("{$path}.{$key}")
            && $value !== config("{$path}.{$key}")
        );

        return array_filter($own, $isOld, ARRAY_FILTER_USE_BOTH) !== [];
    }
}
