<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** Progress and log messages reach the client while the handler runs. */
final class StreamingTest extends TestCase
{
    private const PROGRESS = ['_meta' => ['progressToken' => 'p']];

    /** @dataProvider bufferings */
    public function testEachEventLeavesAtOnce(EntryPoint $entry, Era $era, array $ini): void
    {
        $server = $entry->start(ini: $ini);
        $call = (new Client($server, $era))->call('gated', params: self::PROGRESS);

        // The handler cannot go on before the test has seen its first event.
        self::assertSame('p', $call->next()['params']['progressToken']);
        $server->app->workspace->write('gate', '');
        self::assertSame(2.0, (float) $call->next()['params']['progress']);
        self::assertSame('through', $call->text());
    }

    public static function bufferings(): array
    {
        return Table::of(EntryPoint::STREAMING, Era::cases(), [
            '4096 bytes' => ['output_buffering' => '4096'],
            'unlimited' => ['output_buffering' => 'On'],
        ]);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::http */
    public function testAReplyWithNoEventsIsPlainJson(EntryPoint $entry, Era $era): void
    {
        $client = new Client($entry->start(), $era);
        $call = $client->call('echo', ['text' => 'plain'], self::PROGRESS);

        self::assertSame('application/json', $call->inbox->header('content-type'));
        self::assertSame('plain', $call->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streamingEntryPoints */
    public function testALevelSetInOneRequestHoldsInLaterOnesOfThatSessionOnly(EntryPoint $entry): void
    {
        $server = $entry->start();
        $client = new Client($server, Era::Handshake);
        foreach (['debug' => ['debug', 'error'], 'warning' => ['error']] as $level => $expected) {
            $client->request('logging/setLevel', ['level' => $level])->result();
            if ($server instanceof WebServer) {
                (new Client($server, Era::Handshake))
                    ->request('logging/setLevel', ['level' => 'emergency'])
                    ->result();
            }
            for ($round = 0; $round < WebServer::WORKERS; $round++) {
                self::assertSame($expected, self::levelsLogged($client->call('log')));
            }
        }
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streamingEntryPoints */
    public function testAStatelessRequestGetsOnlyTheLevelsThatItAsksFor(EntryPoint $entry): void
    {
        $client = new Client($entry->start(), Era::Stateless);

        self::assertSame(
            ['error'],
            self::levelsLogged($client->call('log', params: ['_meta' => [
                'io.modelcontextprotocol/logLevel' => 'info',
            ]])),
        );
        self::assertSame([], self::levelsLogged($client->call('log')));
    }

    private static function levelsLogged(Call $call): array
    {
        $levels = [];
        while (array_key_exists('method', $message = $call->next())) {
            $levels[] = $message['params']['level'];
        }

        return $levels;
    }
}
