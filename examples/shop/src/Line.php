<?php

declare(strict_types=1);

namespace Shop;

final class Line
{
    /**
     * @param non-empty-string $sku As search_products gives it.
     * @param int<1, 100> $quantity
     */
    public function __construct(
        public readonly string $sku,
        public readonly int $quantity = 1,
    ) {}
}
