<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

use Petstack\Roxy\Transport\EventStreamResponse;
use Symfony\Component\HttpFoundation\Response;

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

    /** @param \Closure(string): void $write Gets the pieces of an event stream, as they come. */
    public static function read(Response $response, \Closure $write): self
    {
        if ($response instanceof EventStreamResponse) {
            $response->answer->writeBody($write);
        }

        return new self(
            $response->getStatusCode(),
            $response->headers->get('Mcp-Session-Id'),
            $response instanceof EventStreamResponse ? null : (string) $response->getContent(),
        );
    }
}
