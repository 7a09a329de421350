<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

/**
 * The services of Laravel that make connections and the like from the configuration, and keep them by name.
 *
 * @internal
 */
final class Managers
{
    /** For each manager, the property that keeps what it has made, and the key under which each has its settings. */
    public const ALL = [
        'db' => ['connections', 'database.connections'],
        'cache' => ['stores', 'cache.stores'],
        'filesystem' => ['disks', 'filesystems.disks'],
        'mail.manager' => ['mailers', 'mail.mailers'],
        'queue' => ['connections', 'queue.connections'],
    ];

    /** @return array<string, object> */
    public static function made(string $manager): array
    {
        /** @var array<string, object> */
        return self::has($manager) ? Internals::get(app($manager), self::ALL[$manager][0]) : [];
    }

    /** @param array<string, object> $made */
    public static function keep(string $manager, array $made): void
    {
        if (self::has($manager)) {
            Internals::set(app($manager), [self::ALL[$manager][0] => $made]);
        }
    }

    /** A test's fake is no such manager. */
    private static function has(string $manager): bool
    {
        return app()->resolved($manager) && property_exists(app($manager), self::ALL[$manager][0]);
    }
}
