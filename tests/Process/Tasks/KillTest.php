<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Tasks;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\RedisServer;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;
use Random\Engine\Mt19937;
use Random\Randomizer;

/** No task that a client has been told of is lost, whenever the server dies. */
final class KillTest extends TestCase
{
    private const TASKS = 1000;
    private const AT_ONCE = 20;

    /**
     * @testWith ["embedded"]
     *           ["Redis"]
     */
    public function testAThousandTasksOutliveKillsAtRandomMoments(string $store): void
    {
        $redis = $store === 'Redis' ? new RedisServer() : null;
        $app = App::fixture('tasks', ['store' => $redis?->url()]);
        $random = new Randomizer(new Mt19937(8));
        [$acknowledged, $kills] = [[], 0];
        while (count($acknowledged) < self::TASKS) {
            $acknowledged += self::startTasksAndKill($app, "life{$kills}", $random);
            $kills++;
        }

        $tasks = new Tasks(self::listen($app));
        $working = array_keys($acknowledged);
        // All in each round, since only polls find that a task has lost its process.
        Wait::until('no task is working', static function () use ($tasks, &$working): bool {
            $working = array_filter(
                $working,
                static fn(string $id): bool => $tasks->send('get', $id)['status'] === 'working',
            );

            return $working === [];
        });
        foreach ($acknowledged as $id => $label) {
            $task = $tasks->send('get', $id);
            if ($task['status'] === 'failed' && str_starts_with($label, 'task')) {
                self::assertStringContainsString('process ended', $task['error']['message']);
                continue;
            }
            self::assertSame($label, $task['result']['content'][0]['text'] ?? $task);
        }
        $repeated = array_keys(array_filter(Runs::of($app), static fn(array $pids): bool => count($pids) > 1));
        self::assertSame([], preg_grep('/^task/', $repeated), 'Only an idempotent tool may run twice.');
        self::assertGreaterThan(8, $kills);
    }

    /** @return array<string, string> The labels of the tasks that were acknowledged, by id. */
    private static function startTasksAndKill(App $app, string $life, Randomizer $random): array
    {
        $server = self::listen($app);
        $tasks = new Tasks($server);
        $processes = [$server->processes[0]->pid];
        $acknowledged = [];
        for ($round = $random->getInt(1, 5); $round > 0; $round--) {
            $calls = [];
            for ($call = 0; $call < self::AT_ONCE; $call++) {
                $kind = ['task', 'retried'][$call % 2];
                $label = "{$kind}-{$life}-{$round}-{$call}";
                $calls[$label] = $tasks->client->call("{$kind}_record", ['label' => $label]);
            }
            usleep($random->getInt(0, $round === 1 ? 4000 : 30_000));
            if ($round === 1) {
                $processes = [...$processes, ...Proc::children($processes[0])];
                array_map(static fn(int $pid): bool => posix_kill($pid, SIGKILL), $processes);
            }
            $acknowledged += array_flip(array_filter(array_map(self::taskOf(...), $calls)));
        }
        Proc::awaitEnd($processes);

        return $acknowledged;
    }

    /** Null if the connection broke first. */
    private static function taskOf(Call $call): ?string
    {
        set_error_handler(static fn(): bool => true, E_NOTICE);
        try {
            return $call->reply()['result']['taskId'] ?? null;
        } catch (\RuntimeException) {
            return null;
        } finally {
            restore_error_handler();
        }
    }

    private static function listen(App $app): WebServer
    {
        $app->workspace->write('log', '');

        return WebServer::listen($app);
    }
}
