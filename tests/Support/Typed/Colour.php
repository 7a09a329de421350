<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

enum Colour: string
{
    case Red = 'red';
    case Green = 'green';
}
