<?php

declare(strict_types=1);

namespace Petstack\Roxy\Event;

use Petstack\Roxy\Principal;

/** A call has passed every check, and its middleware and handler are about to run. */
final class CallStarted
{
    /** @param string|null $name The name of the tool or prompt, or the URI being read. */
    public function __construct(
        public readonly string $method,
        public readonly ?string $name,
        public readonly ?Principal $principal,
    ) {}
}
