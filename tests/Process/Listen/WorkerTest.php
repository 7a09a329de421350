<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Table;
use PHPUnit\Framework\TestCase;

/** Workers share nothing, and are replaced when they die or reach a cap. */
final class WorkerTest extends TestCase
{
    public function testAConnectionOpenedBeforeListenIsInOneProcessOnly(): void
    {
        $listener = new Listener();
        $connections = [];
        foreach ($listener->app->workspace->lines('boots') as $boot) {
            [$pid, $connections[(int) $pid]] = explode(' ', $boot);
        }

        self::assertCount(2, $listener->workers());
        foreach ($listener->workers() as $worker) {
            self::assertSame(
                [$worker => $connections[$worker]],
                array_intersect($connections, Proc::openFiles($worker)),
            );
        }
    }

    public function testHandlersRunInWorkersWithTheSamePhpOptions(): void
    {
        $listener = new Listener(ini: ['precision' => '7']);

        self::assertContains((int) $listener->client()->call('pid')->text(), $listener->workers());
        self::assertSame('7', $listener->client()->call('setting', ['name' => 'precision'])->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testAKilledWorkerFailsOnlyItsOwnCallWhichIsNeverRunAgain(Era $era): void
    {
        $listener = new Listener();
        $client = $listener->client($era);
        [$doomed, $victim] = Runs::hold($listener->app, $client, 'doomed');
        [$spared] = Runs::hold($listener->app, $client, 'spared');
        $queued = $client->call('echo', ['text' => 'queued']);

        posix_kill($victim, SIGKILL);

        self::assertSame(-32603, $doomed->reply()['error']['code']);
        // The other worker is still held, so only a replacement can answer this.
        self::assertSame('queued', $queued->text());
        $listener->app->workspace->write('gate', '');
        self::assertSame('through', $spared->text());
        self::assertSame([$victim], Runs::of($listener->app)['doomed']);
    }

    public function testAStreamWhoseWorkerDiesEndsWithTheError(): void
    {
        $listener = new Listener(['workers' => 1]);
        $call = $listener->client()->call('gated', params: ['_meta' => ['progressToken' => 1]]);
        self::assertSame('notifications/progress', $call->next()['method']);

        posix_kill($listener->workers()[0], SIGKILL);

        self::assertSame(-32603, $call->reply()['error']['code']);
        self::assertNull($call->inbox->next());
    }

    /** @dataProvider faults */
    public function testAFaultCostsTheWorkerButNotTheConnection(string $tool): void
    {
        $listener = new Listener(['workers' => 1], ['callTimeout' => 0.5], ['memory_limit' => '32M']);
        [$client] = $listener->pool(1);
        $before = (int) $client->call('pid')->text();

        self::assertSame(-32603, $client->call($tool)->reply()['error']['code']);
        self::assertNotSame($before, (int) $client->call('pid')->text());
        Proc::awaitEnd([$before]);
    }

    public static function faults(): array
    {
        return Table::of(['exit', 'exhaust_memory', 'block']);
    }

    public function testTimeInTheQueueDoesNotCountAgainstCallTimeout(): void
    {
        $listener = new Listener(['workers' => 1], ['callTimeout' => 0.4]);
        $client = $listener->client();
        $_held = Runs::hold($listener->app, $client);
        $blocked = $client->call('block');
        $last = $client->call('echo', ['text' => 'last']);

        self::assertSame('last', $last->text());
        self::assertStringContainsString('callTimeout', $blocked->reply()['error']['message']);
    }

    public function testAWorkerIsRecycledAfterMaxRequests(): void
    {
        $listener = new Listener(['workers' => 1, 'maxRequests' => 3]);
        $calls = array_map(static fn(Client $client): Call => $client->call('pid'), $listener->pool(9));
        $pids = array_map(static fn(Call $call): string => $call->text(), $calls);

        self::assertSame([3, 3, 3], array_values(array_count_values($pids)));
    }

    /** @dataProvider memoryCaps */
    public function testALeakingWorkerIsRecycledBeforeACallFails(array $arguments, string $memoryLimit): void
    {
        $listener = new Listener(['workers' => 1, ...$arguments], ini: ['memory_limit' => $memoryLimit]);
        // Each call leaks 4 MiB.
        $pids = array_map(static fn(): string => $listener->client()->call('leak')->text(), range(1, end: 20));

        self::assertSame($pids[0], $pids[1]);
        self::assertNotSame($pids[0], $pids[19]);
    }

    public static function memoryCaps(): array
    {
        return ['a given cap' => [['maxMemoryBytes' => 32 << 20], '-1'], 'the default' => [[], '64M']];
    }

    public function testWhileTheOnlyWorkerBootsHealthFailsAndCallsWait(): void
    {
        $listener = new Listener(['workers' => 1]);
        $listener->app->release(
            'error_log("booting"); while (!is_file(__DIR__ . "/gate")) usleep(2000); return "late";',
        );
        posix_kill($listener->workers()[0], SIGKILL);
        $listener->app->awaitLog('booting');
        $call = $listener->client()->call('release');

        self::assertSame(503, $listener->get('/health')->status());

        $listener->app->workspace->write('gate', '');
        self::assertSame('late', $call->text());
        self::assertSame(200, $listener->get('/health')->status());
    }

    public function testAServerWhoseLastWorkerCannotBeReplacedEndsWithTheError(): void
    {
        $listener = new Listener(['workers' => 1]);
        $listener->app->release('throw new LogicException("no database");');

        posix_kill($listener->workers()[0], SIGKILL);

        self::assertSame(255, $listener->front->exitCode());
        self::assertStringContainsString('no database', $listener->app->log());
        self::assertCount(1 + 1 + 1, $listener->app->workspace->lines('boots'));
    }

    public function testNoWorkerOutlivesAKilledFrontWhetherIdleOrBusy(): void
    {
        $listener = new Listener();
        // This handler never asks whether it has been cancelled.
        $listener
            ->client(Era::Handshake)
            ->call('gated', params: ['_meta' => ['progressToken' => 1]])
            ->next();
        $workers = $listener->workers();

        $listener->signal(SIGKILL);

        self::assertCount(2, $workers);
        Proc::awaitEnd($workers);
        self::assertSame([], $listener->app->workspace->lines('returned'));
    }
}
