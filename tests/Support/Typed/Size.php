<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

enum Size
{
    case Small;
    case Large;
}
