<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

/**
 * What a client needs of an HTTP response.
 *
 * @internal
 */
final class Posted
{
    /** @param string|null $body Null for an event stream. */
    public function __construct(
        public readonly int $status,
        public readonly ?string $sessionId,
        public readonly ?string $body,
    ) {}
}
