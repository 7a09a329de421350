<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use PHPUnit\Framework\TestCase;

/** What holds at every entry point. */
final class ServingTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::everywhere */
    public function testListsAndCalls(EntryPoint $entry, Era $era): void
    {
        $client = new Client($entry->start(), $era);

        self::assertContains('echo', array_column($client->request('tools/list')->result()['tools'], 'name'));
        self::assertSame('Grüße', $client->call('echo', ['text' => 'Grüße'])->text());
        self::assertSame(
            'The text of note://a',
            $client->request('resources/read', ['uri' => 'note://a'])->result()['contents'][0]['text'],
        );
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::entryPoints */
    public function testServesARequestWithIdZeroAndNoHandshake(EntryPoint $entry): void
    {
        $server = $entry->start();
        $reply = $server
            ->send('{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}')
            ->next();

        self::assertSame([0, 'hi'], [$reply['id'], $reply['result']['content'][0]['text']]);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::entryPoints */
    public function testAnswersAnEnvelope(EntryPoint $entry): void
    {
        $server = $entry->start();
        $reply = $server
            ->send('{"session_id":null,"request_id":"r","type":"call_tool","name":"echo","arguments":{"text":"hi"}}')
            ->next();

        self::assertSame(['content' => [['type' => 'text', 'text' => 'hi']]], $reply);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::entryPoints */
    public function testBadInputGetsItsErrorAndTheNextRequestWorks(EntryPoint $entry): void
    {
        $server = $entry->start(['maxMessageBytes' => 2000, 'maxDepth' => 16]);
        $ping = static fn(string $params): string => (
            '{"jsonrpc":"2.0","id":7,"method":"ping","params":' . $params . '}'
        );
        $cases = [
            ['{"jsonrpc":', [-32700], 'no id'],
            ['{"jsonrpc":"2.0","id":7,"method":"initialize","params":"x"}', [-32600, -32602], 7],
            ['{"jsonrpc":"2.0","id":7,"method":"no/such"}', [-32601], 7],
            [$ping(str_repeat('{"a":', times: 20) . '1' . str_repeat('}', times: 20)), [-32600], 7],
            [$ping('{"a":"' . str_repeat('x', times: 200_000) . '"}'), [-32600], 7],
        ];
        foreach ($cases as [$json, $codes, $id]) {
            $reply = $server->send($json)->next();
            self::assertContains($reply['error']['code'], $codes, Json::encode($reply));
            self::assertSame($id, array_key_exists('id', $reply) ? $reply['id'] : 'no id', Json::encode($reply));
            self::assertSame([], $server->send($ping('{}'))->next()['result']);
        }
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::everywhere */
    public function testAnUnexpectedExceptionIsLoggedAndNotShown(EntryPoint $entry, Era $era): void
    {
        $server = $entry->start();
        $reply = (new Client($server, $era))
            ->call('throw')
            ->reply();

        self::assertSame(-32603, $reply['error']['code']);
        self::assertStringNotContainsString('the private cause', Json::encode($reply));
        self::assertStringContainsString('the private cause', $server->app->log());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::http */
    public function testTwentyParallelCallsOnOneSessionGetTheirOwnReplies(EntryPoint $entry, Era $era): void
    {
        $client = new Client($entry->start(), $era);
        $texts = array_map(static fn(int $number): string => "call {$number}", range(1, end: 20));
        $calls = array_map(static fn(string $text): Call => $client->call('echo', ['text' => $text]), $texts);

        self::assertSame($texts, array_map(static fn(Call $call): string => $call->text(), $calls));
    }
}
