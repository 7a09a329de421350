<?php

declare(strict_types=1);

namespace Shop;

final class Order
{
    /** @param list<Line> $lines */
    public function __construct(
        public readonly int $number,
        public readonly array $lines,
        public readonly Shipping $shipping,
        public readonly int $totalCents,
        public readonly string $note = '',
    ) {}
}
