<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access\Support;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Endpoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** A server as the holder of a token reaches it. Assign another token to hand a client's session to someone else. */
final class Bearer implements Endpoint
{
    /** The session id that was last sent. */
    private ?string $session = null;

    public function __construct(
        private readonly WebServer $server,
        #[\SensitiveParameter]
        public string $token,
    ) {}

    public function client(Era $era = Era::Stateless): Client
    {
        return new Client($this, $era);
    }

    public function send(string $json, array $headers = []): HttpExchange
    {
        return $this->server->send($json, $this->signed($headers));
    }

    public function deliver(string $json, array $headers = []): void
    {
        $this->server->deliver($json, $this->signed($headers));
    }

    /** Opens the GET stream of a handshake client's session. */
    public function openStream(): HttpExchange
    {
        $stream = $this->server->request('GET', $this->signed([
            ...Era::Handshake->headers([]),
            'Mcp-Session-Id' => $this->session,
        ]));
        // Only changes that come after the response has begun are owed.
        $stream->status();

        return $stream;
    }

    private function signed(array $headers): array
    {
        $this->session = $headers['Mcp-Session-Id'] ?? $this->session;

        return [...$headers, 'Authorization' => "Bearer {$this->token}"];
    }
}
