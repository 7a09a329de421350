<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

final class Wait
{
    /** Only a failing test waits this long, so it can be generous to a busy machine. */
    public const SECONDS = 20;

    /** @param \Closure(): bool $condition */
    public static function until(string $description, \Closure $condition): void
    {
        $deadline = microtime(true) + self::SECONDS;
        while (!$condition()) {
            if (microtime(true) > $deadline) {
                throw new \RuntimeException("Timed out waiting until {$description}.");
            }
            usleep(2000);
        }
    }

    /**
     * The next line with its line break, or null at the end of the stream.
     *
     * @param resource $stream Non-blocking.
     */
    public static function line($stream): ?string
    {
        $line = '';
        while (!str_ends_with($line, "\n")) {
            $piece = fgets($stream);
            if ($piece !== false) {
                $line .= $piece;
                continue;
            }
            if (feof($stream)) {
                break;
            }
            self::readable($stream, 'a line; got so far: ' . substr($line, offset: 0, length: 500));
        }

        return $line === '' ? null : $line;
    }

    /** @param resource $stream */
    public static function readable($stream, string $description): void
    {
        $readable = [$stream];
        $none = null;
        if (stream_select($readable, $none, $none, self::SECONDS) === 0) {
            throw new \RuntimeException("Timed out waiting for {$description}");
        }
    }
}
