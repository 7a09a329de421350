<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

final class BatchTest extends ApiTestCase
{
    public function testABatchIsAnsweredMessageByMessage(): void
    {
        $reply = $this->serveSchema([], Route::March2025)->send(self::batch(
            Json::message('tools/call', ['name' => 'tool'], 'a'),
            Json::message('notifications/initialized', id: null),
            Json::message('missing', id: 'b'),
            '7',
        ));

        self::assertSame(200, $reply->http->status);
        self::assertSame(['a', 'b'], array_column($reply->at(), 'id'));
        self::assertSame('ok', $reply->at(0, 'result', 'content', 0, 'text'));
        self::assertSame([-32601, -32600], array_column(array_column($reply->at(), 'error'), 'code'));
    }

    public function testABatchOfNotificationsIsAccepted(): void
    {
        $reply = (new Client($this->server(), Route::March2025))->send(self::batch(Json::message(
            'notifications/initialized',
            id: null,
        )));

        self::assertSame([202, ''], [$reply->http->status, $reply->body]);
    }

    public function testARequestWithNoVersionAndNoSessionMayBeABatch(): void
    {
        $reply = Route::March2025->deliver($this->server(), self::batch(Json::message('ping')));

        self::assertSameJson('[{"jsonrpc":"2.0","id":1,"result":{}}]', $reply->body);
    }

    public static function routesWithoutBatches(): iterable
    {
        return Route::cross(array_filter(Route::MCP, static fn(Route $route): bool => $route !== Route::March2025));
    }

    /** @dataProvider routesWithoutBatches */
    public function testOtherRevisionsRefuseABatch(Route $route): void
    {
        $reply = $this->serveSchema([], $route)->send(self::batch(Json::message('tools/call', ['name' => 'tool'])));

        self::assertMentions($reply->error(-32600), 'batch');
        self::assertSame([400, []], [$reply->http->status ?? 400, $this->received]);
    }

    public static function smuggled(): array
    {
        $meta = [
            'io.modelcontextprotocol/protocolVersion' => Route::STATELESS,
            'io.modelcontextprotocol/clientCapabilities' => new \stdClass(),
        ];

        return [
            'a stateless request' => [Json::message('tools/call', ['name' => 'tool', '_meta' => $meta]), []],
            'an envelope' => ['{"type":"call_tool","name":"tool"}', []],
            'another batch' => [self::batch(Json::message('tools/call', ['name' => 'tool'])), []],
            'a call under the header of another method' => [
                Json::message('tools/call', ['name' => 'tool']),
                ['Mcp-Method' => 'ping'],
            ],
        ];
    }

    /** @dataProvider smuggled */
    public function testABatchIsNoWayAroundOtherChecks(string $message, array $headers): void
    {
        $reply = Route::March2025->deliver($this->serveSchema([])->server, self::batch($message), $headers);

        self::assertNotNull($reply->at('error') ?? $reply->at(0, 'error'), $reply->body);
        self::assertSame([], $this->received);
    }

    /**
     * @testWith [100, {}]
     *           [3, {"maxBatchLength": 3}]
     */
    public function testBatchLength(int $limit, array $options): void
    {
        $client = $this->serveSchema([], Route::March2025, ...$options);
        $calls = array_map(
            static fn(int $id): string => Json::message('tools/call', ['name' => 'tool'], $id),
            range(0, $limit),
        );

        self::assertMentions($client->send(self::batch(...$calls))->error(-32600), 'maxBatchLength');
        self::assertSame([], $this->received);
        self::assertCount($limit, $client->send(self::batch(...array_slice($calls, 1)))->at());
    }

    private static function batch(string ...$messages): string
    {
        return '[' . implode(',', $messages) . ']';
    }
}
