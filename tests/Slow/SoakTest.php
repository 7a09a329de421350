<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Slow;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Connection;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use Petstack\Roxy\Tests\Slow\Support\MixedCall;
use PHPUnit\Framework\TestCase;

/** Long runs of mixed calls. Every reply is checked, and no process may grow or open more descriptors. */
final class SoakTest extends TestCase
{
    private const SCRIPT = __DIR__ . '/fixtures/serve.php';

    /** Over half a million calls, four bytes each. */
    private const SLACK_KIB = 2048;

    private const QUIET = ['error_log' => '/dev/null'];

    public function testHandleRaw(): void
    {
        $workspace = new Workspace();
        putenv("ROXY_WORKSPACE={$workspace->path}");
        $this->iniSet('error_log', '/dev/null');
        $server = require __DIR__ . '/fixtures/server.php';

        $this->soak(
            1_000_000,
            static fn(): array => [getmypid()],
            static fn(array $calls): array => array_map(
                static fn(MixedCall $call): array => Json::decode($server->handleRaw($call->json)),
                $calls,
            ),
        );
    }

    public function testStdio(): void
    {
        $server = new StdioServer(new App(self::SCRIPT, ini: self::QUIET));

        $this->soak(
            1_000_000,
            static fn(): array => self::family($server->process->pid),
            static function (array $calls) use ($server): array {
                $server->deliver(implode("\n", array_column($calls, 'json')));

                return array_map(static fn(MixedCall $_): array => $server->next(), $calls);
            },
        );
    }

    public function testListen(): void
    {
        $server = WebServer::listen(new App(self::SCRIPT, ini: self::QUIET), ['workers' => 2]);

        $this->soak(
            1_000_000,
            static fn(): array => self::family($server->processes[0]->pid),
            static function (array $calls) use ($server): array {
                static $connections = [];
                foreach ($calls as $place => $call) {
                    // Now and then a client leaves, and another comes.
                    $connections[$place] = random_int(0, 100) === 0 ? null : $connections[$place] ?? null;
                    ($connections[$place] ??= new Connection($server->address))->send($call->json, $call->headers);
                }

                return array_map(static fn(Connection $connection): array => $connection->next(), $connections);
            },
        );
    }

    public function testPhpFpmWithSchemasThatKeepChanging(): void
    {
        $server = WebServer::fastCgi(new App(self::SCRIPT, ini: [...self::QUIET, 'opcache.enable' => '1']));

        $this->soak(
            400_000,
            static fn(): array => self::family($server->processes[1]->pid),
            static fn(array $calls): array => array_map(static fn($exchange): array => $exchange->next(), array_map(
                static fn(MixedCall $call) => $server->send($call->json, $call->headers),
                $calls,
            )),
            versionsPerCall: 1,
        );
    }

    /**
     * The first half fills the caches.
     *
     * @param \Closure(): list<int> $processes
     * @param \Closure(list<MixedCall>): list<array> $send
     */
    private function soak(int $count, \Closure $processes, \Closure $send, int $versionsPerCall = 0): void
    {
        $measures = [];
        foreach ([0, $count / 2] as $start) {
            for ($first = $start; $first < ($start + ($count / 2)); $first += 20) {
                $calls = array_map(
                    static fn(int $n): MixedCall => MixedCall::number($n, $n * $versionsPerCall),
                    range($first, $first + 19),
                );
                array_map(static fn(MixedCall $call, array $reply) => $call->check($reply), $calls, $send($calls));
            }
            $measures[] = array_map(static fn(int $pid): array => [
                'pid' => $pid,
                'KiB' => Proc::statistic($pid, 'RssAnon'),
                'descriptors' => self::descriptors($pid),
            ], $processes());
        }
        fprintf(
            STDERR,
            "\n%s, half-way and at the end:\n%s\n%s\n",
            $this->getName(),
            ...array_map(json_encode(...), $measures),
        );

        self::assertSame(
            array_column($measures[0], 'pid'),
            array_column($measures[1], 'pid'),
            'A process was replaced.',
        );
        foreach (array_map(null, ...$measures) as [$before, $after]) {
            self::assertLessThan($before['KiB'] + self::SLACK_KIB, $after['KiB']);
            self::assertLessThanOrEqual($before['descriptors'], $after['descriptors']);
        }
    }

    /** A connection that has just ended takes a moment to be closed. */
    private static function descriptors(int $pid): int
    {
        return min(array_map(
            static function () use ($pid): int {
                usleep(20_000);

                return count(Proc::openFiles($pid));
            },
            range(1, 10),
        ));
    }

    private static function family(int $pid): array
    {
        return [$pid, ...Proc::children($pid)];
    }
}
