<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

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
            ? new EventStreamResponse($answer)
            : new Response($answer->body, $answer->status, $answer->headers);
    }
}
