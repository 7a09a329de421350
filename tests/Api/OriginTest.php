<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Route;

final class OriginTest extends ApiTestCase
{
    private const ALLOWED = 'https://app.example.test';

    public static function origins(): iterable
    {
        return Route::cross([Route::Http, Route::HandshakeHttp, Route::EnvelopeHttp], [
            'no origin' => [null, 'mcp.example.test', 200],
            'an allowed origin' => [self::ALLOWED, 'mcp.example.test', 200],
            'localhost' => ['http://localhost:6274', 'localhost:8080', 200],
            'two loopback names' => ['http://127.0.0.1:3000', 'localhost', 200],
            'IPv6 loopback' => ['http://[::1]:3000', '[::1]:8080', 200],
            'another site' => ['https://other.example.test', 'mcp.example.test', 403],
            'another site calling localhost' => ['https://other.example.test', 'localhost', 403],
            'a rebound name' => ['http://other.example.test', 'other.example.test', 403],
            'loopback calling a public name' => ['http://localhost', 'mcp.example.test', 403],
            'loopback with no host' => ['http://localhost', null, 403],
            'another scheme' => ['http://app.example.test', 'mcp.example.test', 403],
            'another port' => [self::ALLOWED . ':8443', 'mcp.example.test', 403],
            'a longer name' => [self::ALLOWED . '.other.test', 'mcp.example.test', 403],
            'a name that starts like localhost' => ['http://localhost.other.test', 'localhost', 403],
            'a name that starts like an address' => ['http://127.0.0.1.other.test', '127.0.0.1.other.test', 403],
            'localhost as a user name' => ['http://localhost:80@other.test', 'localhost', 403],
            'an opaque origin' => ['null', 'localhost', 403],
            'two origins' => [[self::ALLOWED, 'https://other.example.test'], 'mcp.example.test', 403],
        ]);
    }

    /** @dataProvider origins */
    public function testOnlyTrustedOriginsAreServed(
        Route $route,
        string|array|null $origin,
        ?string $host,
        int $status,
    ): void {
        $client = $this->serveSchema([], $route, allowedOrigins: [self::ALLOWED]);
        $headers = ['Origin' => $origin, 'Host' => $host];
        $client->headers = $headers;

        $response = $status === 200
            ? $client->callTool()->http
            : $client->send('{"type":"call_tool","name":"tool"}')->http;

        self::assertSame($status, $response->status);
        self::assertCount($status === 200 ? 1 : 0, $this->received);
        self::assertSame($status === 200 ? $origin : null, $response->headers['access-control-allow-origin'] ?? null);
    }

    /**
     * @testWith ["GET"]
     *           ["OPTIONS"]
     *           ["DELETE"]
     */
    public function testEveryMethodIsChecked(string $method): void
    {
        self::assertSame(
            403,
            $this->server(subscriptions: true)->handleHttp(Http::request($method, ['Origin' => self::ALLOWED]))->status,
        );
    }

    public function testAPreflightAllowsTheProtocolsHeaders(): void
    {
        $wanted = [
            'content-type',
            'authorization',
            'mcp-protocol-version',
            'mcp-method',
            'mcp-name',
            'mcp-param-region',
        ];
        $response = $this->server(allowedOrigins: [self::ALLOWED])->handleHttp(Http::request('OPTIONS', [
            'Origin' => self::ALLOWED,
            'Access-Control-Request-Method' => 'POST',
            'Access-Control-Request-Headers' => implode(',', $wanted),
        ]));

        self::assertSame([204, '', self::ALLOWED], [
            $response->status,
            $response->body,
            $response->headers['access-control-allow-origin'],
        ]);
        self::assertMentions($response->headers['access-control-allow-methods'], 'POST');
        self::assertMentions($response->headers['access-control-allow-headers'], ...$wanted);
    }

    public function testABrowserCanReadSessionsErrorsAndStreams(): void
    {
        $client = $this->serveSchema([], Route::HandshakeHttp, allowedOrigins: [self::ALLOWED]);
        $client->headers = ['Origin' => self::ALLOWED];

        self::assertMentions($client->greet()->http->headers['access-control-expose-headers'], 'mcp-session-id');
        foreach ([
            $client->send('{'),
            $client->notify('notifications/initialized'),
            $client->callTool(params: ['_meta' => ['progressToken' => 1]]),
        ] as $reply) {
            self::assertSame(self::ALLOWED, $reply->http->headers['access-control-allow-origin']);
            self::assertMentions($reply->http->headers['vary'], 'Origin');
        }
    }
}
