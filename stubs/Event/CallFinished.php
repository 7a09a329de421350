<?php

declare(strict_types=1);

namespace Petstack\Roxy\Event;

use Petstack\Roxy\Principal;

/** A call has ended, or has been turned away. */
final class CallFinished
{
    /**
     * @param string|null $name The name of the tool or prompt, or the URI being read.
     * @param array<string, mixed>|null $arguments As sent, with sensitive values redacted. Null if there were
     *        none, or the call never reached a definition.
     * @param 'ok'|'input_required'|'task'|'invalid'|'error'|'failed'|'unauthenticated'|'denied'|'rate_limited' $outcome
     * @param string|null $error What the client was told.
     */
    public function __construct(
        public readonly string $method,
        public readonly ?string $name,
        public readonly ?Principal $principal,
        public readonly ?array $arguments,
        public readonly string $outcome,
        public readonly float $seconds,
        public readonly ?string $error = null,
    ) {}
}
