<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\WireSchema;
use PHPUnit\Framework\Assert;

/** A client with a credential, through handleRaw() or handleHttp(). It makes no handshake, which may be refused. */
final class Caller
{
    private const ID = 7;

    /** @param Principal|string|null $credential What a framework passes, or a bearer token. */
    public function __construct(
        public readonly Server $server,
        private readonly Principal|string|null $credential = null,
        private readonly Route $route = Route::Http,
    ) {}

    public function call(string $tool = 'tool', array $arguments = [], array $params = []): Reply
    {
        return $this->request('tools/call', ['name' => $tool, 'arguments' => (object) $arguments, ...$params]);
    }

    /** @param array<string, string> $headers */
    public function request(string $method, array $params = [], array $headers = []): Reply
    {
        if ($this->route->isEnvelope()) {
            return $this->send(Json::envelope($method, $params), $headers);
        }
        $reply = $this->send(
            Json::message($method, (new Client($this->server, $this->route))->withMeta($params), self::ID),
            [...$headers, 'MCP-Protocol-Version' => $this->route->revision(), ...Http::mirroring($method, $params)],
        );
        Assert::assertSame(self::ID, $reply->at('id'), $reply->body);
        WireSchema::shared()?->assertValid($this->route->revision(), $method, $reply->body);

        return $reply;
    }

    /** @param array<string, string|null> $headers */
    public function send(string $body, array $headers = []): Reply
    {
        $principal = $this->credential instanceof Principal ? $this->credential : null;
        if (!$this->route->isHttp()) {
            return new Reply($this->server->handleRaw($body, $principal));
        }
        $headers += is_string($this->credential) ? ['Authorization' => "Bearer {$this->credential}"] : [];

        return Reply::read($this->server->handleHttp(Http::post($body, $headers), $principal));
    }
}
