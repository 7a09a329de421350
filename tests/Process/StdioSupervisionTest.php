<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Table;
use PHPUnit\Framework\TestCase;

/** A stdio server listens while a handler runs, and outlives a handler that ends the script. */
final class StdioSupervisionTest extends TestCase
{
    public function testPingIsAnsweredWhileAHandlerRunsAndOtherRequestsWaitTheirTurn(): void
    {
        $server = EntryPoint::Stdio->start();
        $client = new Client($server, Era::Handshake);
        [$held] = Runs::hold($server->app, $client);
        $queued = $client->call('echo', ['text' => 'queued']);

        self::assertSame([], $client->request('ping')->result());

        $server->app->workspace->write('gate', '');
        self::assertSame(['through', 'queued'], [$held->text(), $queued->text()]);
    }

    public function testAReplyDoesNotWaitForTheSlowCallAfterIt(): void
    {
        $server = EntryPoint::Stdio->start();
        $line = static fn(int $id, string $tool): string => Json::encode(Era::Stateless->request($id, 'tools/call', [
            'name' => $tool,
            'arguments' => ['label' => $tool],
        ]));

        $server->deliver("{$line(1, 'record')}\n{$line(2, 'hold')}");

        self::assertSame(1, $server->next()['id']);
    }

    public function testARequestThatIsCancelledInTheQueueNeverRuns(): void
    {
        $server = EntryPoint::Stdio->start();
        $client = new Client($server, Era::Handshake);
        [$held] = Runs::hold($server->app, $client);

        $client->cancel($client->call('record', ['label' => 'cancelled']));
        $client->request('ping')->result();

        $server->app->workspace->write('gate', '');
        self::assertSame('through', $held->text());
        self::assertSame('next', $client->call('record', ['label' => 'next'])->text());
        self::assertSame(['held', 'next'], array_keys(Runs::of($server->app)));
    }

    /** @dataProvider faults */
    public function testQueuedRequestsRunOnceAndInOrderAcrossFaults(string $tool): void
    {
        $server = EntryPoint::Stdio->start(['callTimeout' => 0.4], ['memory_limit' => '32M']);
        $client = new Client($server, Era::Stateless);
        $calls = [];
        foreach (['first', 'second'] as $label) {
            $calls[$label] = [$client->call('record', ['label' => $label]), $client->call($tool)];
        }
        $server->process->closeInput();

        foreach ($calls as $label => [$recorded, $faulty]) {
            self::assertSame([$label, -32603], [$recorded->text(), $faulty->reply()['error']['code']]);
        }
        self::assertSame(0, $server->process->exitCode());
        self::assertSame(
            ['first' => [$server->process->pid], 'second' => [$server->process->pid]],
            Runs::of($server->app),
        );
    }

    public static function faults(): array
    {
        return Table::of(['exit', 'exhaust_memory', 'block']);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testASubscriptionSurvivesAFault(Era $era): void
    {
        $client = new Client(EntryPoint::Stdio->start(), $era);
        $client->listen('note://a');
        $client->call('exit')->reply();

        $call = $client->call('touch', ['uri' => 'note://a']);

        self::assertSame(['notifications/resources/updated'], array_column([$call->next(), $call->next()], 'method'));
    }

    public function testAWaitingAskSurvivesAFault(): void
    {
        $client = new Client(EntryPoint::Stdio->start(), Era::Handshake);
        $greeting = $client->call('greet');
        $ask = $greeting->next();
        $client->call('exit')->reply();

        $client->deliver(['id' => $ask['id'], 'result' => ['action' => 'accept', 'content' => ['name' => 'Ada']]]);

        self::assertSame('Hello, Ada', $greeting->text());
    }

    public function testARestartLeavesTheOldConnectionsBehind(): void
    {
        $server = new StdioServer(App::released(['callTimeout' => 0.2]));
        $client = new Client($server, Era::Stateless);
        $client->call('block')->reply();
        $client->call('pid')->text();

        $connections = array_map(
            static fn(string $boot): string => explode(' ', $boot)[1],
            $server->app->workspace->lines('boots'),
        );
        self::assertSame([1], array_keys(array_intersect($connections, Proc::openFiles($server->process->pid))));
    }

    public function testAScriptThatNoLongerBootsEndsWithItsError(): void
    {
        $server = new StdioServer(App::released());
        $client = new Client($server, Era::Stateless);
        $client->call('pid')->text();
        $server->app->release('throw new LogicException("no database");');

        self::assertSame(-32603, $client->call('exit')->reply()['error']['code']);
        self::assertSame(255, $server->process->exitCode());
        self::assertStringContainsString('no database', $server->app->log());
        self::assertCount(2, $server->app->workspace->lines('boots'));
    }
}
