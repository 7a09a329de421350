<?php

declare(strict_types=1);

namespace App\Probe;

/** As in most applications, a query is scoped only while a tenant is set. */
final class Tenant
{
    public static ?string $current = null;

    /** @return list<string> */
    public static function rows(): array
    {
        $query = self::database()->prepare('SELECT text FROM notes WHERE tenant = coalesce(?, tenant)');
        $query->execute([self::$current]);

        return $query->fetchAll(\PDO::FETCH_COLUMN);
    }

    public static function isSuspended(string $name): bool
    {
        return in_array(
            $name,
            self::database()
                ->query('SELECT name FROM suspended')
                ->fetchAll(\PDO::FETCH_COLUMN),
            strict: true,
        );
    }

    private static function database(): \PDO
    {
        return new \PDO('sqlite:' . dirname(__DIR__) . '/database/database.sqlite');
    }
}
