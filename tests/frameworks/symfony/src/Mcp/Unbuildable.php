<?php

declare(strict_types=1);

namespace App\Mcp;

use Petstack\Roxy\Attribute\AsPrompt;

/** Every request would fail if services were built before they are called. */
#[AsPrompt]
final class Unbuildable
{
    public function __construct()
    {
        throw new \LogicException('It was built.');
    }

    public function __invoke(): string
    {
        return 'Never.';
    }
}
