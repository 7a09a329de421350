<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

use Petstack\Roxy\Tests\Support\Typed\Line as Item;

final class Everything
{
    /**
     * @param Item[] $lines
     * @param array<string, array{size: Size, at?: \DateTime, pair: array{int, ?bool}}> $map
     * @param list<Tree|Item|Colour|float|'none'|null> $mixture
     */
    public function __construct(
        public readonly array $lines,
        public readonly array $map,
        public readonly array $mixture,
        public readonly \DateTimeImmutable|int|string $when,
        public readonly ?int $limit = 5,
    ) {}
}
