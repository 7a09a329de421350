<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Exception\ServerException;
use Petstack\Roxy\Exception\TimeoutException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\Roxy;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Wait;

final class TaskTest extends ClientTestCase
{
    /** @dataProvider transports */
    public function testACallWaitsForItsTaskAndAnswersItsQuestions(EntryPoint $entryPoint): void
    {
        $client = $this->connect($entryPoint, elicit: static fn(): array => ['name' => 'Ada']);

        $results = $client->callTools([
            ['task_echo', ['text' => 'done']],
            ['task_greet'],
            ['task_refuse'],
            ['task_throw'],
        ]);

        self::assertSame(['done', 'Hello, Ada', 'Out of stock.'], array_column(array_slice($results, 0, 3), 'text'));
        self::assertSame([false, false, true, true], array_column($results, 'isError'));
        self::assertSame([-32603, null], [$results[3]->exception->getCode(), $results[3]->exception->getTaskId()]);
    }

    public function testATaskOutlivesATimeoutAndAnotherClientCanWaitForIt(): void
    {
        $task = $this->startHeldTask($this->connect(EntryPoint::Listen));
        $this->app->workspace->write('gate', '');

        self::assertSame('through', (new Client($this->webServers[0]->url()))->waitForTask($task)->text);
    }

    public function testPollingGoesOnWhileTheServerIsBusyAndAnyOtherFailureKeepsTheId(): void
    {
        $client = new Client("{$this->web()}/mcp");
        $this->app->workspace->write('polls', "503\n429\n502\n418\n");

        $failure = self::assertThrows(ServerException::class, static fn() => $client->callTool('busy_task'));

        self::assertSame(418, $failure->getCode());
        self::assertSame('kept', $client->waitForTask($failure->getTaskId())->structured);
    }

    public function testTheCommandNamesATaskAndCanWaitForItOrCancelIt(): void
    {
        $this->connect(EntryPoint::Listen);
        $url = $this->webServers[0]->url();
        $late = Roxy::run(['call', $url, 'task_hold', 'label=held', '--timeout=1.5', '--json']);
        $task = $late->json()['error']['taskId'];
        self::assertSame([4, "Running as the task {$task}\n"], [$late->exitCode, $late->errors]);

        self::assertSame(0, Roxy::run(['cancel', $url, $task])->exitCode);
        self::assertMentions(Roxy::run(['wait', $url, $task])->errors, 'cancelled');

        $done = Roxy::run(['call', $url, 'task_echo', 'text=done']);
        self::assertSame("done\n", Roxy::run(['wait', $url, substr(trim($done->errors), offset: 20)])->output);
        self::assertSame(1, Roxy::run(['wait', $url, '--AAAAAAAAAAAAAAAAAAAA'])->exitCode);
    }

    public function testALostConnectionLeavesTheTasksId(): void
    {
        $client = $this->connect(EntryPoint::Listen, elicit: function (): array {
            $this->webServers = [];

            return ['name' => 'Ada'];
        });

        $failure = self::assertThrows(ConnectionException::class, static fn() => $client->callTool('task_greet'));

        self::assertIsString($failure->getTaskId());
    }

    public function testATaskCanBeCancelled(): void
    {
        $client = $this->connect(EntryPoint::Stdio);
        $task = $this->startHeldTask($client);

        $client->cancelTask($task);

        self::assertThrows(ServerException::class, static fn() => $client->waitForTask($task), 'cancelled');
        self::assertThrows(ServerException::class, static fn() => $client->waitForTask('unknown'));
    }

    public function testATaskIsCancelledWhenItsCallerFails(): void
    {
        $client = $this->connect(EntryPoint::Listen, elicit: function (): never {
            Wait::until('the other task runs', fn(): bool => Runs::of($this->app) !== []);

            throw new \DomainException();
        });

        $calls = [['task_hold', ['label' => 'held']], ['task_greet']];
        self::assertThrows(\DomainException::class, static fn() => $client->callTools($calls));

        Wait::until('it is abandoned', fn(): bool => $this->app->workspace->lines('abandoned') === ['held']);
    }

    private function startHeldTask(Client $client): string
    {
        $client->info();
        $call = static fn() => $client->callTool('task_hold', ['label' => 'held'], timeout: 1.5);

        return self::assertThrows(TimeoutException::class, $call, 'task')->getTaskId();
    }
}
