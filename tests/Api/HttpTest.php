<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class HttpTest extends ApiTestCase
{
    /** @dataProvider revisions */
    public function testAnOrdinaryReplyIsPlainJson(Route $route): void
    {
        $response = $this->serveSchema([], $route)->callTool()->http;
        $pieces = [];
        $response->writeBody(static function (string $piece) use (&$pieces): void {
            $pieces[] = $piece;
        });

        self::assertSame([200, 'application/json'], [$response->status, $response->headers['content-type']]);
        self::assertSame($response->body, implode('', $pieces));
        $this->expectOutputString($response->body);
        $response->writeBody();
    }

    /**
     * @testWith ["GET"]
     *           ["DELETE"]
     *           ["PUT"]
     *           ["HEAD"]
     */
    public function testOtherMethodsAreNotAllowed(string $method): void
    {
        $response = $this->server()->handleHttp(Http::request($method));

        self::assertSame(405, $response->status);
        self::assertMentions($response->headers['allow'], 'POST');
    }

    /**
     * @testWith ["application/json; charset=utf-8", 200]
     *           ["Application/JSON", 200]
     *           ["text/plain", 415]
     *           ["text/plain; type=application/json", 415]
     *           ["application/json-seq", 415]
     *           ["application/x-www-form-urlencoded", 415]
     *           [null, 415]
     */
    public function testTheBodyMustBeJson(?string $type, int $status): void
    {
        $server = $this->serveSchema([])->server;

        foreach ([Json::message('tools/call', ['name' => 'tool']), '{"type":"call_tool","name":"tool"}'] as $body) {
            self::assertSame($status, $server->handleHttp(Http::post($body, ['Content-Type' => $type]))->status);
        }
        self::assertCount($status === 200 ? 2 : 0, $this->received);
    }

    /**
     * @testWith [null]
     *           ["application/json"]
     *           ["application/*"]
     */
    public function testAClientThatAcceptsOnlyJsonGetsJson(?string $accept): void
    {
        $client = $this->serveSchema([], Route::Http);
        $client->headers = ['Accept' => $accept];

        self::assertNotNull($client->callTool()->http->body);
    }

    /** @dataProvider revisions */
    public function testStatusesOfErrors(Route $route): void
    {
        $client = $this->serve(static fn() => Result::error(409, 'Taken'), $route);

        self::assertSame(400, $client->send('{')->http->status);
        self::assertSame(400, $client->send('{"jsonrpc":"1.0"}')->http->status);
        self::assertSame(200, $client->callTool()->http->status);
        // To a client with a session, 404 would say that the session has ended.
        self::assertSame($route->isStateless() ? 404 : 200, $client->request('missing')->http->status);
    }

    public function testHeadersComeInAnyCaseAndAsLists(): void
    {
        $server = $this->serve(static fn(array $arguments, CallContext $context) => $context->header('x-tag'))->server;
        $headers = [
            'CONTENT-TYPE' => ['application/json'],
            'X-Tag' => ['a', 'b'],
            'X-None' => [null],
            7 => 'numeric name',
        ];

        $response = $server->handleHttp(new HttpRequest('POST', $headers, Json::message('tools/call', [
            'name' => 'tool',
        ])));

        self::assertSame('a, b', Reply::read($response)->text());
    }

    public function testHandleRawReadsNoRequestGlobal(): void
    {
        $client = $this->serve(static fn(array $arguments, CallContext $context) => ['headers' => $context->headers()]);
        $saved = $_SERVER;
        $_SERVER += [
            'HTTP_ORIGIN' => 'https://other.example.test',
            'HTTP_MCP_METHOD' => 'ping',
            'REQUEST_METHOD' => 'GET',
        ];
        $reply = $client->callTool();
        $_SERVER = $saved;

        self::assertSame('{"headers":[]}', $reply->text());
    }
}
