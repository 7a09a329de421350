<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;

/**
 * A server, reached through handleHttp().
 *
 * @internal
 */
final class ServerEndpoint implements Endpoint
{
    public function __construct(
        private readonly Server $server,
        private readonly ?Principal $principal,
    ) {}

    #[\Override]
    public function server(): Server
    {
        return $this->server;
    }

    #[\Override]
    public function runTask(string $id): bool
    {
        return $this->server->runTask($id);
    }

    #[\Override]
    public function post(array $headers, string $body, \Closure $write): Posted
    {
        $response = $this->server->handleHttp(
            new HttpRequest('POST', $headers + ['Host' => 'localhost'], $body),
            $this->principal,
        );
        if ($response->body === null) {
            $response->writeBody($write);
        }

        return new Posted($response->status, $response->headers['mcp-session-id'] ?? null, $response->body);
    }
}
