<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\HttpResponse;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpFoundation\StreamedResponse;

/** Serves MCP from a controller of Symfony, Laravel or anything else built on HttpFoundation. */
final class HttpFoundationAdapter
{
    public function __construct(
        private readonly Server $server,
    ) {}

    public function handle(Request $request, ?Principal $principal = null): Response
    {
        $answer = $this->server->handleHttp(
            new HttpRequest(
                $request->getRealMethod(),
                $request->headers->all(),
                $request->getContent(),
                $request->getPathInfo(),
            ),
            $principal,
        );

        return $answer->body === null
            ? new StreamedResponse(static fn() => self::stream($answer), $answer->status, $answer->headers)
            : new Response($answer->body, $answer->status, $answer->headers);
    }

    private static function stream(HttpResponse $answer): void
    {
        // Under the CLI, a worker or a test collects the body in an output buffer, which must not be bypassed.
        $answer->writeBody(
            PHP_SAPI === 'cli'
                ? static function (string $piece): void {
                    echo $piece;
                } : null,
        );
    }
}
