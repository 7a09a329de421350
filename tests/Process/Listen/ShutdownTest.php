<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Table;
use PHPUnit\Framework\TestCase;

/** SIGTERM and SIGINT drain calls and close streams. */
final class ShutdownTest extends TestCase
{
    /** @dataProvider signals */
    public function testCallsFinishStreamsEndAndListenReturnsInTheFrontAlone(int $signal): void
    {
        $listener = new Listener(['workers' => 1, 'drainTimeout' => 30], ['subscriptions' => true]);
        $workers = $listener->workers();
        $streams = array_map(static fn(Era $era): object => $listener->client($era)->listen('note://a'), Era::cases());
        $idle = $listener->connect();
        (new Client($idle, Era::Stateless))
            ->call('pid')
            ->text();
        [$running] = Runs::hold($listener->app, $listener->client());
        $queued = $listener->client()->call('echo', ['text' => 'queued']);
        // Once a later connection has been answered, the queued one has been read.
        $listener->get('/health')->status();

        $listener->signal($signal);

        foreach ($streams as $stream) {
            self::assertStringNotContainsString('"error"', $stream->body());
            $stream->close();
        }
        self::assertSame('', $idle->rest());
        self::assertTrue($listener->front->isRunning());
        $listener->app->workspace->write('gate', '');
        self::assertSame(['through', 'queued'], [$running->text(), $queued->text()]);
        self::assertSame(0, $listener->front->exitCode());
        self::assertSame([(string) $listener->front->pid], $listener->app->workspace->lines('returned'));
        self::assertSame([], array_filter($workers, Proc::isAlive(...)));
    }

    public static function signals(): array
    {
        return Table::of(['SIGTERM' => SIGTERM, 'SIGINT' => SIGINT]);
    }

    /** @dataProvider signals */
    public function testACallFinishesWhenItsWorkerIsSignalledToo(int $signal): void
    {
        $listener = new Listener(['drainTimeout' => 30]);
        [$call] = Runs::hold($listener->app, $listener->client());

        // As a service manager does.
        foreach ([$listener->front->pid, ...$listener->workers()] as $pid) {
            posix_kill($pid, $signal);
        }

        $listener->app->workspace->write('gate', '');
        self::assertSame('through', $call->text());
        self::assertSame(0, $listener->front->exitCode());
    }

    public function testASuccessorCanTakeThePortWhileCallsDrain(): void
    {
        $listener = new Listener(['drainTimeout' => 30]);
        $idle = $listener->connect();
        [$call] = Runs::hold($listener->app, $listener->client());

        $listener->signal(SIGTERM);

        // Its closing shows that the drain has begun.
        $idle->rest();
        $successor = new Listener(['address' => $listener->server->address]);
        self::assertSame(200, $successor->get('/health')->status());
        $listener->app->workspace->write('gate', '');
        self::assertSame('through', $call->text());
    }

    public function testACallThatOutlastsDrainTimeoutGetsAnErrorAndItsWorkerIsEnded(): void
    {
        $listener = new Listener(['drainTimeout' => 0.2]);
        [$call, $worker] = Runs::hold($listener->app, $listener->client());

        $listener->signal(SIGTERM);

        self::assertSame(-32603, $call->reply()['error']['code']);
        self::assertSame(0, $listener->front->exitCode());
        Proc::awaitEnd([$worker]);
    }

    public function testACallThatWaitsForAnAnswerIsEndedWithAReply(): void
    {
        $listener = new Listener();
        $call = $listener->client(Era::Handshake)->call('greet');
        $call->next();

        $listener->signal(SIGTERM);

        self::assertMatchesRegularExpression('/"isError":true|"error":/', $call->inbox->body());
        self::assertSame(0, $listener->front->exitCode());
    }
}
