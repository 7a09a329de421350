<?php

declare(strict_types=1);

namespace App\Probe;

use Petstack\Roxy\Attribute\Inject;

final class Note
{
    public function __construct(
        #[Inject]
        public readonly Shelf $shelf,
        public readonly string $text = 'none',
    ) {}
}
