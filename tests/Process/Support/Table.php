<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** Data providers for PHPUnit. */
final class Table
{
    /**
     * Every combination of one value from each axis, named after the keys or, for enums, the values.
     *
     * @param array<mixed> ...$axes
     * @return array<string, list<mixed>>
     */
    public static function of(array ...$axes): array
    {
        $rows = ['' => []];
        foreach ($axes as $axis) {
            $longer = [];
            foreach ($rows as $name => $row) {
                foreach ($axis as $key => $value) {
                    $label = match (true) {
                        $value instanceof \BackedEnum => $value->value,
                        is_int($key) => $value,
                        default => $key,
                    };
                    $longer[ltrim("{$name}, {$label}", characters: ', ')] = [...$row, $value];
                }
            }
            $rows = $longer;
        }

        return $rows;
    }

    public static function everywhere(): array
    {
        return self::of(EntryPoint::cases(), Era::cases());
    }

    public static function streaming(): array
    {
        return self::of(EntryPoint::STREAMING, Era::cases());
    }

    public static function http(): array
    {
        return self::of(EntryPoint::HTTP, Era::cases());
    }

    public static function entryPoints(): array
    {
        return self::of(EntryPoint::cases());
    }

    public static function streamingEntryPoints(): array
    {
        return self::of(EntryPoint::STREAMING);
    }

    public static function httpEntryPoints(): array
    {
        return self::of(EntryPoint::HTTP);
    }

    /** Those meant for production, where one client's requests reach several workers. */
    public static function supervised(): array
    {
        return self::of(EntryPoint::SUPERVISED);
    }

    public static function pools(): array
    {
        return self::of([EntryPoint::FastCgi, EntryPoint::Listen]);
    }

    public static function eras(): array
    {
        return self::of(Era::cases());
    }
}
