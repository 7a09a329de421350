<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class LimitTest extends ApiTestCase
{
    public static function sizes(): iterable
    {
        yield from Route::cross([Route::HandshakeRaw, Route::HandshakeHttp, Route::HandshakeRun], [
            'a set limit' => [1000, ['maxMessageBytes' => 1000]],
        ]);
        yield 'the default' => [Route::HandshakeRaw, 16 * 1024 * 1024, []];
    }

    /** @dataProvider sizes */
    public function testMessageSize(Route $route, int $limit, array $options): void
    {
        $client = $this->serveSchema([], $route, ...$options);
        $call = Json::message('tools/call', ['name' => 'tool'], 7);

        $refused = $client->send(str_pad($call, $limit + 1));

        self::assertMentions($refused->error(-32600), 'maxMessageBytes', (string) $limit);
        self::assertSame([7, 413], [$refused->at('id'), $refused->http->status ?? 413]);
        self::assertSame('ok', $client->send(str_pad($call, $limit))->text());
    }

    public function testAnOversizeEnvelopeIsRefusedInItsOwnDialect(): void
    {
        $reply = $this->serveSchema(
            [],
            Route::EnvelopeHttp,
            maxMessageBytes: 200,
        )->callTool('tool', ['text' => str_repeat('x', 200)]);

        self::assertSame([true, 200], [$reply->isEnvelope(), $reply->http->status]);
        self::assertMentions($reply->at('error', 'message'), 'maxMessageBytes');
    }

    public static function depths(): iterable
    {
        return Route::cross(Route::DIALECTS, [
            'the default' => [128, []],
            'a lower limit' => [10, ['maxDepth' => 10]],
            'a higher limit' => [400, ['maxDepth' => 400]],
        ]);
    }

    /** @dataProvider depths */
    public function testNesting(Route $route, int $limit, array $options): void
    {
        $client = $this->serveSchema([], $route, ...$options);
        $room = $limit - ($route->isEnvelope() ? 2 : 3);
        $call = static fn(int $depth): Reply => $client->callTool('tool', '{"value":' . self::nested($depth) . '}');

        self::assertMentions($call($room + 1)->refusal(-32600), 'maxDepth', (string) $limit);
        self::assertSame('ok', $call($room)->text());
    }

    public function testTheIdIsFoundBehindAnOverDeepValue(): void
    {
        $reply = Route::Raw->deliver(
            $this->server(),
            '{"jsonrpc":"2.0","method":"ping","params":{"a":' . self::nested(500_000) . '},"id":7}',
        );

        self::assertMentions($reply->error(-32600), 'maxDepth');
        self::assertSame(7, $reply->at('id'));
    }

    public function testRepairCannotSmuggleInDeeperNesting(): void
    {
        $client = $this->serveSchema(self::holding(['type' => 'array']), maxDepth: 10);

        $client->callTool('tool', ['value' => self::nested(11)])->toolError();
        $client->callTool('tool', ['value' => self::nested(500_000)])->toolError();
    }

    public function testTheDeepestMessageFitsOnAFibersStack(): void
    {
        $client = $this->serveSchema(self::holding(['type' => 'array', 'items' => ['$ref' => '#/properties/value']]));
        $fiber = new \Fiber(static fn() => $client->callTool('tool', ['value' => self::nested(120)]));
        $fiber->start();

        self::assertSame('ok', $fiber->getReturn()->text());
    }

    public function testARequestTooBigForTheMemoryThatIsLeftGetsAnError(): void
    {
        $client = $this->serveSchema([], Route::HandshakeRaw);
        $body =
            '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"tool","arguments":{"rows":['
            . str_repeat('{"a":1},', 500_000)
            . '0]}}}';
        gc_mem_caches();
        $this->iniSet('memory_limit', (string) (memory_get_usage(true) + (16 << 20)));

        $reply = $client->send($body);

        self::assertMentions($reply->at('error', 'message') ?? $reply->body, 'memory_limit');
        self::assertSame(7, $reply->at('id'));
        self::assertSame('ok', $client->callTool()->text());
    }

    private static function nested(int $depth): string
    {
        return str_repeat('[', $depth) . str_repeat(']', $depth);
    }
}
