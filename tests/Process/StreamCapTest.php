<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** Idle streams and waiting asks share a cap, since under a web SAPI each holds a worker. */
final class StreamCapTest extends TestCase
{
    private const ON = ['subscriptions' => true];

    /** @dataProvider caps */
    public function testPastTheCapStreamsAndAsksFailAtOnceAndCallsAreServed(
        EntryPoint $entry,
        array $options,
        int $cap,
    ): void {
        $server = $entry->start([...self::ON, ...$options]);
        $asker = new Client($server, Era::Handshake);
        $held = [$asker->call('greet')];
        self::assertSame('elicitation/create', $held[0]->next()['method']);
        while (count($held) < $cap) {
            $held[] = self::listen($server, Era::cases()[count($held) % 2]);
            self::assertSame(200, end($held)->status());
        }

        self::assertSame(503, self::listen($server, Era::Stateless)->status());
        self::assertSame(503, self::listen($server, Era::Handshake)->status());
        $refusal = $asker->call('greet')->result();
        self::assertTrue($refusal['isError']);
        self::assertStringContainsString('maxStreams', $refusal['content'][0]['text']);
        self::assertSame('served', $asker->call('echo', ['text' => 'served'])->text());
    }

    public static function caps(): array
    {
        return [
            'the default behind nginx' => [EntryPoint::FastCgi, [], 2],
            'a given one' => [EntryPoint::FastCgi, ['maxStreams' => 3], 3],
            'a given one on listen()' => [EntryPoint::Listen, ['maxStreams' => 3], 3],
            'all workers but one under php -S' => [EntryPoint::BuiltIn, [], WebServer::WORKERS - 1],
        ];
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::http */
    public function testANewcomerGetsTheSlotOfAClientThatHasGone(EntryPoint $entry, Era $era): void
    {
        $server = $entry->start([...self::ON, 'maxStreams' => 1]);
        for ($client = 0; $client <= WebServer::WORKERS; $client++) {
            $stream = self::listen($server, $era);
            self::assertSame(200, $stream->status(), "client {$client}");
            $stream->close();
        }
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::pools */
    public function testAnAnsweredAskFreesItsSlot(EntryPoint $entry): void
    {
        $client = new Client($entry->start(['maxStreams' => 1]), Era::Handshake);
        foreach (['Ada', 'Grace', 'Edsger'] as $name) {
            $reply = $client->converse('greet', [
                'elicitation/create' => ['action' => 'accept', 'content' => ['name' => $name]],
            ]);
            self::assertSame("Hello, {$name}", $reply['result']['content'][0]['text']);
        }
    }

    private static function listen(WebServer $server, Era $era): HttpExchange
    {
        return (new Client($server, $era))->listen('note://a');
    }
}
