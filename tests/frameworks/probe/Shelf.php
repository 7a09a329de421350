<?php

declare(strict_types=1);

namespace App\Probe;

/** A service that only a data class asks for. */
final class Shelf
{
    public string $label = 'top';
}
