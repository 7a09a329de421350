<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Wait;
use PHPUnit\Framework\TestCase;

/** Framing, waiting and ending on standard input and output. */
final class StdioTest extends TestCase
{
    public function testExitsCleanlyWithNoInput(): void
    {
        $server = new StdioServer(App::fixture('run'), ['file', '/dev/null', 'r']);

        self::assertNull($server->next());
        self::assertSame(0, $server->process->exitCode());
    }

    public function testAnswersAllPendingRequestsAtEndOfInput(): void
    {
        $server = EntryPoint::Stdio->start();
        $pings = array_map(
            static fn(int $id): string => Json::encode(Era::Handshake->request($id, 'ping')),
            range(1, end: 100),
        );
        // Windows line ends, blank lines, and no line end after the last message.
        $server->process->write(implode("\r\n\n", $pings));
        $replies = array_map(Json::decode(...), explode("\n", trim($server->process->finish())));

        self::assertSame(range(1, end: 100), array_column($replies, 'id'));
        self::assertSame(0, $server->process->exitCode());
    }

    public function testExitsWhenInputEndsWhileAnAnswerIsAwaited(): void
    {
        $server = EntryPoint::Stdio->start();
        self::assertSame(
            'elicitation/create',
            (new Client($server, Era::Handshake))
                ->call('greet')
                ->next()['method'],
        );

        $server->process->finish();
        self::assertSame(0, $server->process->exitCode());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testJoinsALongLineThatIsSplitInsideCharacters(Era $era): void
    {
        $server = EntryPoint::Stdio->start();
        $text = str_repeat('€', times: 35_000);
        $line = Json::encode($era->request(1, 'tools/call', ['name' => 'echo', 'arguments' => ['text' => $text]]));
        foreach (str_split("{$line}\n", length: 10_000) as $piece) {
            Wait::until('the server has read all that there is', $server->process->isAsleep(...));
            $server->process->write($piece);
        }

        self::assertSame($text, $server->next()['result']['content'][0]['text']);
    }

    /** @dataProvider idleServers */
    public function testSleepsWithoutWakingOnAnIdleSocketAndOutlastsItsTimeout(array $options): void
    {
        $server = new StdioServer(App::fixture('run', $options, ['default_socket_timeout' => '1']), ['socket']);
        $client = new Client($server, Era::Stateless);
        $client->listen('note://a');
        Wait::until('the server is idle', $server->process->isAsleep(...));

        $wakeUps = $server->process->statistic('voluntary_ctxt_switches');
        // That nothing happens for a time can only be seen by letting the time pass.
        usleep(1_300_000);

        self::assertSame($wakeUps, $server->process->statistic('voluntary_ctxt_switches'));
        self::assertSame('awake', $client->call('echo', ['text' => 'awake'])->text());
    }

    /** The signal races the server's return to its wait, so it is sent many times. */
    public function testASignalRightAfterAReplyReachesTheScriptsHandler(): void
    {
        for ($attempt = 0; $attempt < 25; $attempt++) {
            $server = new StdioServer(App::fixture('signalled'));
            $server->deliver('{"jsonrpc":"2.0","id":1,"method":"ping"}');
            $server->process->read();
            posix_kill($server->process->pid, SIGTERM);

            self::assertSame(7, $server->process->exitCode());
        }
    }

    public static function idleServers(): array
    {
        return Table::of(['alone' => [], 'hearing other processes' => ['subscriptions' => true]]);
    }

    public function testServesOtherRequestsWhileAnAnswerIsAwaited(): void
    {
        $client = new Client(EntryPoint::Stdio->start(), Era::Handshake);
        $greeting = $client->call('greet');
        $ask = $greeting->next();

        self::assertSame('meanwhile', $client->call('echo', ['text' => 'meanwhile'])->text());
        $client->deliver(['id' => $ask['id'], 'result' => ['action' => 'accept', 'content' => ['name' => 'Ada']]]);
        self::assertSame('Hello, Ada', $greeting->text());
    }
}
