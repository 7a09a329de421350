<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

/**
 * Reads and shows decoded JSON.
 *
 * @internal
 */
final class Data
{
    /** @param string $path Keys with dots between them. The empty path is the value itself. */
    public static function at(mixed $value, string $path): mixed
    {
        return array_reduce(
            $path === '' ? [] : explode('.', $path),
            static fn(mixed $inner, string $key): mixed => is_array($inner) ? $inner[$key] ?? null : null,
            $value,
        );
    }

    /** @return array<array-key, mixed> Empty for anything but an array or an object. */
    public static function array(mixed $value): array
    {
        if (is_object($value)) {
            return get_object_vars($value);
        }

        return is_array($value) ? $value : [];
    }

    /** @return array<array-key, array<array-key, mixed>> The members of $value that are arrays. */
    public static function arrays(mixed $value): array
    {
        return array_filter(self::array($value), is_array(...));
    }

    public static function show(mixed $value): string
    {
        return json_encode($value, JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE);
    }

    /** Where two values first differ as JSON, in which the order of members does not matter. */
    public static function difference(mixed $expected, mixed $actual, string $path): ?string
    {
        if (!is_array($expected) || !is_array($actual)) {
            $shown = [self::show($expected), self::show($actual)];

            return $shown[0] === $shown[1] ? null : "{$path} to be {$shown[0]}, but it is {$shown[1]}";
        }
        foreach (array_keys($expected + $actual) as $key) {
            $difference = match (false) {
                array_key_exists($key, $actual) => "{$path}.{$key}, but it is missing",
                array_key_exists($key, $expected) => "no {$path}.{$key}, but it is " . self::show($actual[$key]),
                default => self::difference($expected[$key], $actual[$key], "{$path}.{$key}"),
            };
            if ($difference !== null) {
                return $difference;
            }
        }

        return null;
    }

    /**
     * What is wrong if none of the texts contains $part.
     *
     * @param list<string> $texts
     */
    public static function lack(string $what, array $texts, string $part): ?string
    {
        $matching = array_filter($texts, static fn(string $text): bool => str_contains($text, $part));
        $got = $texts === [] ? 'none' : implode(', ', array_map(self::show(...), $texts));

        return $matching === [] ? "{$what} to contain " . self::show($part) . ", but got {$got}" : null;
    }
}
