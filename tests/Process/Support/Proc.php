<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** What the kernel says of a process, which may end at any moment. */
final class Proc
{
    /** @return list<int> Those that are alive, in ascending order. */
    public static function children(int $pid): array
    {
        $lists = array_map(self::read(...), glob("/proc/{$pid}/task/*/children"));
        $children = array_map(intval(...), preg_split('/\s+/', implode(' ', $lists), flags: PREG_SPLIT_NO_EMPTY));
        sort($children);

        return array_values(array_filter($children, self::isAlive(...)));
    }

    /** A zombie is not. */
    public static function isAlive(int $pid): bool
    {
        return preg_match('/^State:\s+[^ZX\s]/m', self::read("/proc/{$pid}/status")) === 1;
    }

    /** @param list<int> $pids */
    public static function awaitEnd(array $pids): void
    {
        Wait::until(
            'processes ' . implode(', ', $pids) . ' end',
            static fn(): bool => array_filter($pids, self::isAlive(...)) === [],
        );
    }

    /** A number from the status file, such as VmRSS (in KiB). */
    public static function statistic(int $pid, string $name): int
    {
        preg_match("/^{$name}:\\s+(\\d+)/m", self::read("/proc/{$pid}/status"), $match);

        return (int) $match[1];
    }

    /** @return list<string> Such as `socket:[1234]`. */
    public static function openFiles(int $pid): array
    {
        return array_values(array_filter(array_map(static fn(string $link): mixed => self::quietly(
            static fn(): string|false => readlink($link),
        ), glob("/proc/{$pid}/fd/*"))));
    }

    private static function read(string $file): string
    {
        return (string) self::quietly(static fn(): string|false => file_get_contents($file));
    }

    private static function quietly(\Closure $look): mixed
    {
        set_error_handler(static fn(): bool => true, E_WARNING | E_NOTICE);
        try {
            return $look();
        } finally {
            restore_error_handler();
        }
    }
}
