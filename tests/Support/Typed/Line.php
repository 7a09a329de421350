<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

use Petstack\Roxy\Attribute\Schema;

/** One line of an order. */
class Line
{
    protected string $internal = 'protected';

    /** @param int<1, 100> $quantity How many. */
    public function __construct(
        #[Schema(minLength: 2)]
        public readonly string $sku,
        public readonly int $quantity = 1,
        public readonly ?Colour $colour = null,
        private readonly string $note = 'private',
    ) {}
}
