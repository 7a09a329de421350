<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

final class Tree
{
    public function __construct(
        public readonly float $weight,
        /** @var list<self> */
        public readonly array $children = [],
        public readonly ?Tree $graft = null,
    ) {}
}
