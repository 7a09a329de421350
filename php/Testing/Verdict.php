<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

use PHPUnit\Framework\Assert;

/**
 * Reports to PHPUnit or Pest where one is installed, and otherwise throws.
 *
 * @internal
 */
final class Verdict
{
    /** @param string|null $failure Null for an assertion that holds. */
    public static function report(?string $failure): void
    {
        if (!class_exists(Assert::class)) {
            $failure === null || throw new \AssertionError($failure);

            return;
        }
        $failure === null ? Assert::assertNull($failure) : Assert::fail($failure);
    }
}
