<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

final class Json
{
    public static function encode(mixed $value): string
    {
        return json_encode($value, JSON_THROW_ON_ERROR | JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES);
    }

    /** @return array<mixed> */
    public static function decode(string $json): array
    {
        $value = json_decode($json, associative: true);

        return is_array($value) ? $value : throw new \RuntimeException('Not a JSON message: ' . substr($json, 0, 500));
    }
}
