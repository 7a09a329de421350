<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

/** Encodes as whatever a closure returns. */
final class Serialized implements \JsonSerializable
{
    public function __construct(
        private readonly \Closure $value,
    ) {}

    public function jsonSerialize(): mixed
    {
        return ($this->value)();
    }
}
