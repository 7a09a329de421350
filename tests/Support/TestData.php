<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use PHPUnit\Framework\Assert;

/** Public test data, which is kept outside the repository in the folder that ROXY_TEST_DATA names. */
final class TestData
{
    public static function find(string $name): ?string
    {
        $root = (string) getenv('ROXY_TEST_DATA');

        return $root !== '' && file_exists("{$root}/{$name}") ? "{$root}/{$name}" : null;
    }

    /** Skips the test when the data is absent. */
    public static function path(string $name): string
    {
        return self::find($name) ?? Assert::markTestSkipped("Needs {$name} in the folder that ROXY_TEST_DATA names.");
    }

    public static function json(string $name): array
    {
        return Json::decode(file_get_contents(self::path($name)));
    }
}
