<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Slow;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Tests\Hardening\Support\CappedTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/** The embedded store, filled to just below its limits and far beyond. */
final class StoreLimitTest extends CappedTestCase
{
    public function testEntries(): void
    {
        $server = $this->serve(static fn(array $_, CallContext $context) => $context->log('warning', 'Heard.'))->server;
        $send = static fn(int $session, string $method, array $params): Reply => Route::HandshakeHttp->deliver(
            $server,
            Json::message($method, $params),
            ['Mcp-Session-Id' => "session{$session}"],
        );
        $setLevel = static fn(int $session): string => $send($session, 'logging/setLevel', ['level' => 'error'])->body;
        $isRemembered = static fn(int $session): bool => $send($session, 'tools/call', [
            'name' => 'tool',
        ])->events === [];

        array_map($setLevel, range(1, 99_000));
        self::assertTrue($isRemembered(1));

        array_map($setLevel, range(99_001, 250_000));
        self::assertSame([false, false, true], array_map($isRemembered, [1, 140_000, 160_000]));
    }

    public function testTheSizeOfEvents(): void
    {
        $client = $this->serveSchema([], Route::HandshakeHttp, subscriptions: true);
        // Until something has opened the store, nobody can be listening.
        $client->request('logging/setLevel', ['level' => 'error']);
        $announce = static fn(int $mebibytes): array => array_map(
            static fn(int $number) => $client->server->notifyResourceUpdated(str_pad("app://{$number}", 1 << 20, 'x')),
            range(1, $mebibytes),
        );

        $announce(240);

        self::assertThrows(\RuntimeException::class, static fn() => $announce(2000), 'full');
        self::assertSame('ok', $client->callTool()->text());
    }

    public function testTheSizeOfTasks(): void
    {
        $server = $this->server(taskQueue: static fn() => null)->tool(
            'tool',
            'A task',
            [],
            static fn() => 'ok',
            task: true,
        );
        $client = new Client($server, Route::Http, capabilities: '{"extensions":{"io.modelcontextprotocol/tasks":{}}}');
        $client->headers = ['Mcp-Method' => 'tools/call', 'Mcp-Name' => 'tool'];
        $body = Json::message('tools/call', $client->withMeta([
            'name' => 'tool',
            'arguments' => ['text' => str_repeat('x', 8 << 20)],
        ]));

        $codes = array_map(static fn(): int => $client->send($body)->http->status, range(1, 200));

        self::assertSame([[200], [503]], [
            array_unique(array_slice($codes, 0, 90)),
            array_unique(array_slice($codes, 130)),
        ]);
    }
}
