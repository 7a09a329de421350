<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Principal;
use Symfony\Component\HttpFoundation\Response;

/**
 * One rebuilt request on its way through a framework, with a call in the controller's place.
 *
 * @internal
 */
abstract class Replay
{
    protected bool $hasRun = false;

    private ?RoxyException $refusal = null;

    /** @param \Closure(?Principal): bool $core */
    public function __construct(
        protected readonly Destination $destination,
        protected readonly \Closure $core,
    ) {}

    /** The response if $work refuses the caller. The framework would take the exception for a crash. */
    protected function refusalOf(\Closure $work): ?Response
    {
        try {
            $work();

            return null;
        } catch (RoxyException $refusal) {
            $this->refusal = $refusal;

            return new Response(status: Response::HTTP_UNAUTHORIZED);
        }
    }

    /** @throws RoxyException Unless the middleware has run the call, and has let its result stand. */
    protected function conclude(Response $response): void
    {
        if ($this->hasRun && $response->isSuccessful()) {
            return;
        }
        $status = $response->getStatusCode();
        $what = $this->hasRun ? 'failed after the handler had run' : 'refused the call';
        $name = Response::$statusTexts[$status] ?? 'Unknown';
        // What an HTTP client would have been told.
        /** @var array{message?: mixed}|null $body */
        $body = $response->isClientError() ? json_decode((string) $response->getContent(), associative: true) : null;
        $reason = is_string($body['message'] ?? null) ? rtrim(" {$body['message']}") : '';

        throw $this->refusal ?? new RoxyException(
            "The application's middleware {$what}: {$status} {$name}.{$reason}",
            $status,
        );
    }
}
