<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

/** Sessions of the handshake revisions, which need no storage. */
final class SessionTest extends ApiTestCase
{
    /** @dataProvider handshakes */
    public function testEachInitializeGetsAFreshId(Route $route): void
    {
        $client = new Client($this->server(), $route);
        [$first, $second] = [
            $client->greet()->http->headers['mcp-session-id'],
            $client->greet()->http->headers['mcp-session-id'],
        ];

        self::assertMatchesRegularExpression('/^[!-~]{22,}$/D', $first);
        self::assertNotSame($first, $second);
    }

    /** @dataProvider handshakes */
    public function testAnyServerReadsTheRevisionAndCapabilitiesFromTheId(Route $route): void
    {
        $id = (new Client($this->server(), $route, '{"sampling":{}}'))->greet()->http->headers['mcp-session-id'];
        $describe = static fn(array $arguments, CallContext $context) => [
            $context->sessionId,
            $context->protocolVersion(),
            array_keys($context->clientCapabilities()),
        ];
        $other = $this->serve($describe, name: 'other', secret: 'a secret of its own')->server;

        $reply = $route->deliver($other, Json::message('tools/call', ['name' => 'tool']), ['Mcp-Session-Id' => $id]);

        self::assertSame([$id, $route->revision(), ['sampling']], Json::decode($reply->text()));
        self::assertDirectoryDoesNotExist("{$this->scratch}/state");
    }

    /**
     * @testWith [{}, "2025-03-26"]
     *           [{"MCP-Protocol-Version": "2025-06-18"}, "2025-06-18"]
     *           [{"MCP-Protocol-Version": "2025-11-25", "Mcp-Session-Id": "issued-by-another-server"}, "2025-11-25"]
     *           [{"Mcp-Session-Id": ""}, "2025-03-26"]
     */
    public function testACallNeedsNeitherAHandshakeNorASession(array $headers, string $revision): void
    {
        $server = $this->serve(
            static fn(array $arguments, CallContext $context) => $context->protocolVersion(),
        )->server;

        self::assertSame(
            $revision,
            Route::HandshakeHttp->deliver($server, Json::message('tools/call', ['name' => 'tool']), $headers)->text(),
        );
    }

    public function testTheIdStaysShortWhateverTheClientDeclares(): void
    {
        $capabilities = Json::encode(['experimental' => ['large' => ['text' => bin2hex(random_bytes(20_000))]]]);

        $response = (new Client($this->server(), Route::HandshakeHttp, $capabilities))->greet()->http;

        self::assertLessThan(2048, strlen($response->headers['mcp-session-id']));
    }

    public function testTheStatelessRevisionNeitherIssuesNorEchoesAnId(): void
    {
        $client = new Client($this->server(), Route::Http);
        $client->headers = ['Mcp-Session-Id' => 'left-over'];

        self::assertArrayNotHasKey('mcp-session-id', $client->greet()->http->headers);
    }
}
