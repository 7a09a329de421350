<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue\Support;

use Petstack\Roxy\Tests\Process\Support\Endpoint;
use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** One path of a web server, called with one token. */
final class Route implements Endpoint
{
    public function __construct(
        private readonly WebServer $server,
        private readonly string $path,
        #[\SensitiveParameter]
        private readonly ?string $token,
        private readonly array $headers = [],
    ) {}

    /** @param array<string, string|null> $headers */
    public function request(string $method, array $headers = [], string $body = ''): HttpExchange
    {
        $headers += $this->headers + ['Authorization' => $this->token === null ? null : "Bearer {$this->token}"];

        return new HttpExchange($this->server->address, $method, $headers, $body, $this->path);
    }

    public function send(string $json, array $headers = []): HttpExchange
    {
        return $this->request('POST', $headers, $json);
    }

    public function deliver(string $json, array $headers = []): void
    {
        $status = $this->send($json, $headers)->status();
        $status === 202 || throw new \RuntimeException("{$json} got {$status}.");
    }
}
