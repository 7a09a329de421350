<?php

declare(strict_types=1);

namespace App\Probe;

use Symfony\Contracts\Service\ResetInterface;

/** A service that belongs to one request: scoped in Laravel, and reset in Symfony. */
final class Basket implements ResetInterface
{
    public int $items = 0;

    public function reset(): void
    {
        $this->items = 0;
    }
}
