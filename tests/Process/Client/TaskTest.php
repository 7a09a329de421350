<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Exception\ServerException;
use Petstack\Roxy\Exception\TimeoutException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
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
        self::assertSame(-32603, $results[3]->exception->getCode());
    }

    public function testATaskOutlivesATimeoutAndAnotherClientCanWaitForIt(): void
    {
        $task = $this->startHeldTask($this->connect(EntryPoint::Listen));
        $this->app->workspace->write('gate', '');

        self::assertSame('through', (new Client($this->webServers[0]->url()))->waitForTask($task)->text);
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
