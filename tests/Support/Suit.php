<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

enum Suit: string
{
    case Hearts = 'hearts';
}
