<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

use Petstack\Roxy\HttpResponse;

/**
 * Turns HttpResponse::writeBody(), which pushes, into a source to pull from, by pausing it in a Fiber.
 *
 * @internal
 */
final class BodyProducer
{
    /** @var \Fiber<never, bool, string, string> */
    private readonly \Fiber $fiber;

    public function __construct(HttpResponse $response)
    {
        // Holds no reference to this object, so dropping an unfinished stream ends it at once.
        $this->fiber = new \Fiber(static fn(): string => self::produce($response));
    }

    public function isFinished(): bool
    {
        return $this->fiber->isTerminated();
    }

    /** Runs until there is a piece, or the end. */
    public function next(): string
    {
        $piece = $this->fiber->isStarted() ? $this->fiber->resume(connection_aborted() === 0) : $this->fiber->start();

        return (string) ($this->fiber->isTerminated() ? $this->fiber->getReturn() : $piece);
    }

    /** Tells a waiting stream that its client has gone, and lets it finish. */
    public function abandon(): void
    {
        while ($this->fiber->isSuspended()) {
            $this->fiber->resume(false);
        }
    }

    private static function produce(HttpResponse $response): string
    {
        $response->writeBody(static fn(string $piece): bool => \Fiber::suspend($piece) !== false);

        return '';
    }
}
