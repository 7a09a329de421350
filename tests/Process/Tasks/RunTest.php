<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Tasks;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** Tasks run with no set-up wherever roxy can get a process for them. */
final class RunTest extends TaskTestCase
{
    /** @dataProvider runners */
    public function testATaskReportsProgressAndKeepsItsResultThroughARestart(EntryPoint $entry): void
    {
        $app = App::fixture('tasks');
        $tasks = new Tasks(self::serve($entry, $app));
        $id = $tasks->start('task_gated');

        $working = $tasks->await($id, static fn(array $task): bool => array_key_exists('statusMessage', $task));
        self::assertSame(['working', '1/2'], [$working['status'], $working['statusMessage']]);
        $app->workspace->write('gate', '');
        $finished = $tasks->await($id);
        self::assertSame(['completed', 'through'], [$finished['status'], $finished['result']['content'][0]['text']]);

        unset($tasks);
        $app->workspace->write('log', '');
        self::assertSame($finished['result'], (new Tasks(self::serve($entry, $app)))->send('get', $id)['result']);
    }

    /** @dataProvider runners */
    public function testTasksTakeOnlyTheirOwnWorkersAndAllFinish(EntryPoint $entry): void
    {
        $app = App::fixture('tasks');
        $tasks = new Tasks(self::serve($entry, $app));
        $ids = array_map(
            static fn(int $label): string => $tasks->start('task_hold', ['label' => $label]),
            range(1, 12),
        );
        Wait::until('two run', static fn(): bool => count(Runs::of($app)) >= 2);

        foreach ($ids as $id) {
            self::assertSame('working', $tasks->send('get', $id)['status']);
            self::assertSame('free', $tasks->client->call('echo', ['text' => 'free'])->text());
        }
        self::assertCount(2, Runs::of($app));

        $app->workspace->write('gate', '');
        self::assertSame(array_fill(0, 12, 'through'), array_map($tasks->text(...), $ids));
        self::assertCount(12, $app->workspace->lines('runs'));
    }

    /** @dataProvider runners */
    public function testAQuestionHoldsNoWorkerAndTheHandlerGoesOnWithItsAnswer(EntryPoint $entry): void
    {
        $tasks = new Tasks(self::serve($entry, App::fixture('tasks', ['taskWorkers' => 1])));
        $id = $tasks->start('task_greet');
        $key = array_key_first($tasks->await($id)['inputRequests']);
        self::assertSame('meanwhile', $tasks->text($tasks->start('task_echo', ['text' => 'meanwhile'])));

        $tasks->send('update', $id, [
            'inputResponses' => [$key => ['action' => 'accept', 'content' => ['name' => 'Ada']]],
        ]);
        self::assertSame('Hello, Ada', $tasks->text($id));
    }

    /** @dataProvider runners */
    public function testAHandlerSeesItsCancellation(EntryPoint $entry): void
    {
        $app = App::fixture('tasks');
        $tasks = new Tasks(self::serve($entry, $app));
        $id = self::hold($app, $tasks, 'task_hold');
        $tasks->send('cancel', $id);
        Wait::until('it stops', static fn(): bool => $app->workspace->lines('abandoned') === ['task_hold']);

        self::assertSame('cancelled', $tasks->send('get', $id)['status']);
    }

    public function testTheHandlerGetsTheUserThatTheScriptGaveToRun(): void
    {
        foreach (array_filter(
            array_column(self::runners(), 0),
            static fn(EntryPoint $entry): bool => $entry !== EntryPoint::Listen,
        ) as $entry) {
            $tasks = new Tasks(self::serve($entry, App::fixture('tasks')));
            self::assertSame('Ada', $tasks->text($tasks->start('task_user')));
        }
    }

    public function testAForkedChildHasNoSayInItsTask(): void
    {
        $tasks = new Tasks(self::serve(EntryPoint::Stdio, App::fixture('tasks')));

        self::assertSame('parent', $tasks->text($tasks->start('task_fork')));
    }

    public function testWhereNothingCanRunItLaterTheCallRunsInline(): void
    {
        $tasks = new Tasks(WebServer::builtIn(App::fixture('tasks')));

        self::assertSame('now', $tasks->client->call('task_echo', ['text' => 'now'])->text());
    }

    public function testOnStdioATaskOutlivesACrashAndItsClient(): void
    {
        $app = App::fixture('tasks');
        $server = new StdioServer($app);
        $id = self::hold($app, $tasks = new Tasks($server), 'task_hold');
        $tasks->client->call('exit')->reply();
        self::assertSame(['', 0], [$server->process->finish(), $server->process->exitCode()]);
        $app->workspace->write('gate', '');
        Proc::awaitEnd(Runs::of($app)['task_hold']);

        self::assertSame('through', (new Tasks(new StdioServer($app)))->text($id));
    }

    public function testListenLetsATaskFinishAtShutdownAndReloadsItsWorkers(): void
    {
        $app = App::fixture('tasks', ['taskWorkers' => 1]);
        $server = WebServer::listen($app);
        [$tasks, $front] = [new Tasks($server), $server->processes[0]];
        $first = $tasks->text($tasks->start('task_pid'));
        self::assertSame($first, $tasks->text($tasks->start('task_pid')));
        posix_kill($front->pid, SIGHUP);
        $app->awaitLog('reloaded');
        self::assertNotSame($first, $tasks->text($tasks->start('task_pid')));

        $id = self::hold($app, $tasks, 'task_hold');
        $workers = Proc::children($front->pid);
        posix_kill($front->pid, SIGTERM);
        $app->workspace->write('gate', '');
        self::assertSame(0, $front->exitCode());
        self::assertSame([], array_filter($workers, Proc::isAlive(...)));

        $app->workspace->write('log', '');
        self::assertSame('completed', (new Tasks(WebServer::listen($app)))->send('get', $id)['status']);
    }
}
