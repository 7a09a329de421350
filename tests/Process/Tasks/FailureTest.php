<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Tasks;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\FastCgi;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use Petstack\Roxy\Tests\Process\Support\Wait;

/** A task never stays "working", whatever becomes of its handler. */
final class FailureTest extends TaskTestCase
{
    /** @dataProvider runners */
    public function testAFaultyHandlerFailsItsOwnTaskAlone(EntryPoint $entry): void
    {
        $app = App::fixture('tasks', ['taskWorkers' => 1], ['memory_limit' => '32M']);
        $tasks = new Tasks(self::serve($entry, $app));
        $causes = [
            'task_throw' => 'log reference',
            'task_exit' => 'process ended',
            'task_exhaust_memory' => 'process ended',
            'retried_exit' => 'process ended',
        ];
        foreach ($causes as $tool => $cause) {
            $task = $tasks->await($tasks->start($tool));
            self::assertSame(['failed', -32603], [$task['status'], $task['error']['code']]);
            self::assertStringContainsString($cause, $task['error']['message']);
        }
        self::assertSame('quiet', $tasks->text($tasks->start('task_noisy')));
        $app->awaitLog('the private cause');
    }

    /** Side by side, since each takes seconds. */
    public function testAKilledWorkersTaskFailsOrIsRetriedAndAHungOneIsStopped(): void
    {
        $servers = [];
        foreach (array_column(self::runners(), 0) as $entry) {
            $app = App::fixture('tasks', ['taskWorkers' => 3]);
            $tasks = new Tasks(self::serve($entry, $app));
            $ids = [
                self::hold($app, $tasks, 'task_hold'),
                self::hold($app, $tasks, 'retried_hold'),
                $tasks->start('brief_block'),
            ];
            foreach (Runs::of($app) as [$pid]) {
                posix_kill($pid, SIGKILL);
            }
            Proc::awaitEnd(array_column(Runs::of($app), 0));
            $app->workspace->write('gate', '');
            $servers[] = [$app, $tasks, ...$ids];
        }
        Wait::until(
            'all end',
            static fn(): bool => !in_array(
                'working',
                array_merge(...array_map(static fn(array $server): array => array_map(
                    static fn(string $id): string => $server[1]->send('get', $id)['status'],
                    array_slice($server, 2),
                ), $servers)),
                true,
            ),
        );

        foreach ($servers as [$app, $tasks, $plain, $idempotent, $hung]) {
            self::assertStringContainsString('process ended', $tasks->send('get', $plain)['error']['message']);
            self::assertSame('through', $tasks->text($idempotent));
            self::assertStringContainsString('timeout of 1 seconds', $tasks->send('get', $hung)['error']['message']);
            self::assertSame(['task_hold' => 1, 'retried_hold' => 2], array_map(count(...), Runs::of($app)));
        }
    }

    public function testAScriptThatCannotStartIsTriedAgainLater(): void
    {
        $app = App::fixture('tasks', ['taskWorkers' => 1]);
        $tasks = new Tasks(self::serve(EntryPoint::Listen, $app));
        $app->workspace->write('trouble', 'boot');
        $id = $tasks->start('task_echo', ['text' => 'at last']);
        $app->awaitLog('a process for tasks failed to start');
        array_map(static fn(): array => $tasks->send('get', $id), range(1, 100));
        unlink("{$app->workspace->path}/trouble");

        self::assertSame('at last', $tasks->text($id));
        self::assertLessThan(3, substr_count($app->log(), 'failed to start'));
    }

    public function testAShutdownFunctionThatKeepsATaskFromStartingIsLogged(): void
    {
        FastCgi::fpm() ?? self::markTestSkipped('Needs PHP-FPM.');
        $app = App::fixture('tasks');
        $tasks = new Tasks(self::serve(EntryPoint::FastCgi, $app));
        $app->workspace->write('trouble', 'shutdown');
        $id = $tasks->start('task_echo', ['text' => 'at last']);
        $app->awaitLog('a shutdown function ended the script');
        unlink("{$app->workspace->path}/trouble");

        self::assertSame('at last', $tasks->text($id));
    }

    public function testAHandlerThatIgnoresItsTimeoutLosesItsProcess(): void
    {
        $tasks = new Tasks(self::serve(EntryPoint::Stdio, App::fixture('tasks', ['taskWorkers' => 1])));
        $pid = (int) $tasks->text($tasks->start('task_pid'));
        $tasks->start('brief_block');

        self::assertSame('next', $tasks->text($tasks->start('task_echo', ['text' => 'next'])));
        self::assertFalse(Proc::isAlive($pid));
    }
}
