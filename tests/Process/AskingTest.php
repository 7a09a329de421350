<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use PHPUnit\Framework\TestCase;

/** One handler asks for input in both eras. Over HTTP, the answer reaches another worker. */
final class AskingTest extends TestCase
{
    private const ANSWERS = [
        'elicitation/create' => ['action' => 'accept', 'content' => ['name' => 'Ada']],
        'sampling/createMessage' => [
            'role' => 'assistant',
            'content' => ['type' => 'text', 'text' => 'Roses'],
            'model' => 'poet',
        ],
        'roots/list' => ['roots' => [['uri' => 'file:///project']]],
    ];

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streaming */
    public function testTheHandlerGetsTheAnswers(EntryPoint $entry, Era $era): void
    {
        $client = new Client($entry->start(), $era);
        $texts = [
            'greet' => 'Hello, Ada',
            'two_rounds' => 'Ada and Ada',
            'sample' => 'Roses',
            'ask_all' => 'Ada, Roses, file:///project',
        ];
        foreach ($texts as $tool => $text) {
            self::assertSame(
                [['type' => 'text', 'text' => $text]],
                $client->converse($tool, self::ANSWERS)['result']['content'],
            );
        }
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streaming */
    public function testARefusalEndsTheCallAndSaysSo(EntryPoint $entry, Era $era): void
    {
        $client = new Client($entry->start(), $era);
        foreach (['decline', 'cancel'] as $action) {
            self::assertToolError(
                "/{$action}/i",
                $client->converse('greet', ['elicitation/create' => ['action' => $action]])['result'],
            );
        }
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streamingEntryPoints */
    public function testAnErrorFromTheClientEndsTheCall(EntryPoint $entry): void
    {
        $client = new Client($entry->start(), Era::Handshake);
        $call = $client->call('sample');
        $client->deliver([
            'id' => $call->next()['id'],
            'error' => ['code' => -1, 'message' => 'User rejected sampling'],
        ]);

        self::assertTrue($call->result()['isError']);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streamingEntryPoints */
    public function testAnUnansweredAskTimesOut(EntryPoint $entry): void
    {
        $client = new Client($entry->start(['inputTimeout' => 1]), Era::Handshake);
        $call = $client->call('greet');
        // The ask comes first, and may be withdrawn before the reply.
        do {
            $message = $call->next();
        } while (array_key_exists('method', $message));

        self::assertToolError('/time|second/i', $message['result']);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streamingEntryPoints */
    public function testAClientThatCannotAnswerIsNotAsked(EntryPoint $entry): void
    {
        $server = $entry->start();

        self::assertToolError(
            '/elicitation/',
            (new Client($server, Era::Handshake, []))
                ->call('greet')
                ->result(),
        );
        self::assertSame(
            -32021,
            (new Client($server, Era::Stateless, []))
                ->call('greet')
                ->reply()['error']['code'],
        );
    }

    public function testHandleRawNamesTheEntryPointThatCanAskAHandshakeClient(): void
    {
        $client = new Client(EntryPoint::Controller->start(), Era::Handshake);

        self::assertStringContainsString('handleHttp', Json::encode($client->call('greet')->reply()));
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::pools */
    public function testConcurrentAsksHaveUnguessableIdsAndGetTheirOwnAnswers(EntryPoint $entry): void
    {
        $client = new Client($entry->start(), Era::Handshake);
        $calls = ['Ada' => $client->call('greet'), 'Grace' => $client->call('greet')];
        $ids = array_map(static fn(Call $call): mixed => $call->next()['id'], $calls);

        foreach (array_reverse($calls) as $name => $call) {
            // 128 bits take 22 characters of base64.
            self::assertGreaterThanOrEqual(22, strlen((string) $ids[$name]));
            $client->deliver(['id' => $ids[$name], 'result' => ['action' => 'accept', 'content' => ['name' => $name]]]);
            self::assertSame("Hello, {$name}", $call->text());
        }
        self::assertGreaterThan(8, levenshtein($ids['Ada'], $ids['Grace']));
    }

    private static function assertToolError(string $pattern, array $result): void
    {
        self::assertTrue($result['isError'] ?? false, Json::encode($result));
        self::assertMatchesRegularExpression($pattern, $result['content'][0]['text']);
    }
}
