<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** Command lines for the PHP that is running, with the extension under test loaded. */
final class Php
{
    /**
     * @param array<string, string> $ini
     * @return list<string>
     */
    public static function command(array $ini, string ...$arguments): array
    {
        return [PHP_BINARY, ...self::options($ini), ...$arguments];
    }

    /**
     * @param array<string, string> $ini
     * @return list<string>
     */
    public static function options(array $ini): array
    {
        $options = [];
        foreach (['extension' => self::extension(), ...$ini] as $name => $value) {
            array_push($options, '-d', "{$name}={$value}");
        }

        return $options;
    }

    public static function extension(): string
    {
        $path = (string) getenv('ROXY_EXTENSION');
        if (!is_file($path)) {
            throw new \RuntimeException('Set ROXY_EXTENSION to the path of a roxy.so built for this PHP.');
        }

        return (string) realpath($path);
    }
}
