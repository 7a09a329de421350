<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

/** JSON-RPC framing, well formed and not. */
final class MessageTest extends ApiTestCase
{
    private const ENTRY_POINTS = [Route::HandshakeRaw, Route::HandshakeHttp, Route::HandshakeRun];

    public static function malformed(): iterable
    {
        $call = '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":';

        return Route::cross(self::ENTRY_POINTS, [
            'nothing' => ['', -32700, null],
            'not JSON' => ['hello', -32700, null],
            'cut off before the id' => ['{"jsonrpc":"2.0","me', -32700, null],
            'cut off after the id' => [$call . '{"name":"to', -32700, 7],
            'trailing text' => [$call . '{"name":"tool"}} x', -32700, 7],
            'a trailing comma' => [$call . '{"name":"tool","arguments":{"a":1,}}}', -32700, 7],
            'invalid UTF-8' => [$call . "{\"name\":\"tool\",\"arguments\":{\"a\":\"\x92\"}}}", -32700, 7],
            'a lone surrogate' => [$call . '{"name":"tool","arguments":{"a":"\ud800"}}}', -32700, 7],
            'NaN' => [$call . '{"name":"tool","arguments":{"a":NaN}}}', -32700, 7],
            'a number' => ['7', -32600, null],
            'null' => ['null', -32600, null],
            'an empty object' => ['{}', -32600, null],
            'an empty batch' => ['[]', -32600, null],
            'no version' => ['{"id":7,"method":"ping"}', -32600, 7],
            'another version' => ['{"jsonrpc":"1.0","id":7,"method":"ping"}', -32600, 7],
            'no method' => ['{"jsonrpc":"2.0","id":7}', -32600, 7],
            'a method that is a number' => ['{"jsonrpc":"2.0","method":1,"id":"a"}', -32600, 'a'],
            'a null id' => ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, null],
            'an id that is an object' => ['{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600, null],
            'an id that is a boolean' => ['{"jsonrpc":"2.0","id":true,"method":"ping"}', -32600, null],
            'params that are text' => ['{"jsonrpc":"2.0","id":7,"method":"initialize","params":"x"}', -32602, 7],
            'params that are a list' => [$call . '["tool"]}', -32602, 7],
            'no name' => [$call . '{}}', -32602, 7],
            'a name that is a number' => [$call . '{"name":1}}', -32602, 7],
            'arguments that are a list' => [$call . '{"name":"tool","arguments":[1]}}', -32602, 7],
            'arguments that are a number' => [$call . '{"name":"tool","arguments":1}}', -32602, 7],
            'no URI' => ['{"jsonrpc":"2.0","id":7,"method":"resources/read"}', -32602, 7],
        ]);
    }

    /** @dataProvider malformed */
    public function testAMalformedMessageGetsItsErrorAndTheNextOneWorks(
        Route $route,
        string $body,
        int $code,
        int|string|null $id,
    ): void {
        $client = $this->serveSchema([], $route);

        $reply = $client->send($body);

        self::assertNotSame('', $reply->error($code));
        self::assertSame($id === null ? [] : ['id' => $id], array_intersect_key($reply->at(), ['id' => true]));
        self::assertSame([], $this->received);
        self::assertSame('ok', $client->callTool()->text());
    }

    /**
     * @testWith ["0"]
     *           ["-1"]
     *           ["\"\""]
     *           ["\"7\""]
     *           ["\"é \\\" \\n\""]
     *           ["9007199254740993"]
     *           ["123456789012345678901234567890"]
     */
    public function testAnIdComesBackAsItWasSent(string $id): void
    {
        $reply = $this->server()->handleRaw("{\"jsonrpc\":\"2.0\",\"id\":{$id},\"method\":\"ping\"}");

        self::assertStringContainsString("\"id\":{$id}", $reply);
        self::assertSame([], Json::decode($reply)['result']);
    }

    public static function unusualSpellings(): iterable
    {
        $call = '"jsonrpc":"2.0","id":7,"method":"tools/call"';
        $params = '"params":{"name":"tool","arguments":{"a":1}}';

        return Route::cross(self::ENTRY_POINTS, [
            'a byte-order mark' => ["\u{FEFF}{{$call},{$params}}"],
            'white space' => [" \r\n\t{ {$call} ,\n{$params} }\r\n"],
            'members in reverse' => [
                '{"params":{"arguments":{"a":1},"name":"tool"},"method":"tools/call","id":7,"jsonrpc":"2.0"}',
            ],
            'escaped names' => [
                '{"jsonrpc":"2\u002e0","\u0069d":7,"method":"tools\/call","params":{"n\u0061me":"t\u006fol","arguments":{"\u0061":1}}}',
            ],
            'unknown members' => ["{\"extra\":{\"id\":9},{$call},{$params}}"],
            'repeated members' => [
                "{\"id\":1,\"method\":\"ping\",\"params\":{\"name\":\"other\",\"arguments\":{\"b\":2}},{$call},{$params}}",
            ],
            'repeated params' => [
                "{{$call},\"params\":{\"name\":\"other\",\"arguments\":{\"b\":2},\"name\":\"tool\",\"arguments\":{\"a\":1}}}",
            ],
        ]);
    }

    /** @dataProvider unusualSpellings */
    public function testEverySpellingMeansTheSame(Route $route, string $body): void
    {
        $reply = $this->serveSchema([], $route)->send($body);

        self::assertSame([7, 'ok', [['a' => 1]]], [$reply->at('id'), $reply->text(), $this->received]);
    }

    /** @dataProvider mcpRoutes */
    public function testANotificationIsNeverAnsweredAndRunsNoTool(Route $route): void
    {
        $client = $this->serveSchema([], $route);

        foreach (['notifications/initialized', 'notifications/cancelled', 'notifications/unknown'] as $method) {
            $reply = $client->notify($method);
            self::assertSame(['', 202], [$reply->body, $reply->http->status ?? 202]);
        }
        $client->notify('tools/call', ['name' => 'tool']);
        self::assertSame([], $this->received);
    }

    public function testAResponseThatNobodyAwaitsIsDropped(): void
    {
        self::assertSame('', $this->server()->handleRaw('{"jsonrpc":"2.0","id":7,"result":{}}'));
        self::assertSame('', $this->server()->handleRaw('{"jsonrpc":"2.0","id":7,"error":{"code":1,"message":"No"}}'));
    }
}
