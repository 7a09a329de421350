<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

use Petstack\Roxy\HttpResponse;
use Symfony\Component\HttpFoundation\StreamedResponse;

/**
 * An event stream, for HttpFoundation.
 *
 * @internal
 */
final class EventStreamResponse extends StreamedResponse
{
    public function __construct(
        public readonly HttpResponse $answer,
    ) {
        // Under the CLI, a worker or a test collects the body in an output buffer, which must not be bypassed.
        $write = PHP_SAPI === 'cli' ? self::print(...) : null;
        parent::__construct(static fn() => $answer->writeBody($write), $answer->status, $answer->headers);
    }

    private static function print(string $piece): void
    {
        echo $piece;
    }
}
