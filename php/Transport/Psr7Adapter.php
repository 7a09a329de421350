<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;
use Psr\Http\Message\ResponseFactoryInterface;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Psr\Http\Message\StreamFactoryInterface;
use Psr\Http\Server\RequestHandlerInterface;

/**
 * Serves MCP from any PSR-7 framework. Route every HTTP method of the endpoint to it, and with OAuth
 * the paths under /.well-known/oauth-protected-resource too.
 *
 * A middleware that authenticates the caller puts a Principal in the request attribute `Principal::class`.
 *
 * A stream that waits is produced as its body is read, so the framework's emitter must read the body in
 * pieces, as Slim's does, and not cast it to a string.
 */
final class Psr7Adapter implements RequestHandlerInterface
{
    public function __construct(
        private readonly Server $server,
        private readonly ResponseFactoryInterface $responseFactory,
        private readonly StreamFactoryInterface $streamFactory,
    ) {}

    #[\Override]
    public function handle(ServerRequestInterface $request): ResponseInterface
    {
        /** @var Principal|null $principal */
        $principal = $request->getAttribute(Principal::class);
        $answer = $this->server->handleHttp(
            new HttpRequest(
                $request->getMethod(),
                self::headers($request),
                (string) $request->getBody(),
                $request->getUri()->getPath(),
            ),
            $principal,
        );

        $response = $this->responseFactory->createResponse($answer->status);
        foreach ($answer->headers as $name => $value) {
            $response = $response->withHeader($name, $value);
        }
        if ($answer->body === null) {
            return $response->withBody(new EventStreamBody($answer));
        }

        // Some factories leave a new stream at its end, where an emitter would read nothing.
        $body = $this->streamFactory->createStream($answer->body);
        $body->rewind();

        return $response->withBody($body);
    }

    /** @return array<string, list<string>> */
    private static function headers(ServerRequestInterface $request): array
    {
        $headers = [];
        foreach (array_map(strval(...), array_keys($request->getHeaders())) as $listed) {
            // Slim 3 lists a header under its CGI name, such as HTTP_ORIGIN, and also knows its real one.
            $real = strtr((string) preg_replace('/^HTTP_/', replacement: '', subject: $listed), ['_' => '-']);
            $name = $listed === strtoupper($listed) && $request->hasHeader($real) ? $real : $listed;
            $headers[strtolower($name)] = array_values($request->getHeader($name));
        }

        return $headers;
    }
}
