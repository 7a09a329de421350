<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use PHPUnit\Framework\TestCase;

/** Addresses, the start-up line, the health endpoint, and a start that fails. */
final class StartupTest extends TestCase
{
    public function testTheStartUpLineNamesTheUrlOnceEveryWorkerIsReady(): void
    {
        $listener = new Listener(['workers' => 3]);

        self::assertSame("roxy: listening on {$listener->server->url()} with 3 workers\n", $listener->app->log());
        self::assertCount(1 + 3, $listener->app->workspace->lines('boots'));
        self::assertCount(3, $listener->workers());
    }

    public function testByDefaultThereIsAWorkerForEachCoreAndAtLeastTwo(): void
    {
        $listener = new Listener(['workers' => null]);
        $count = count($listener->workers());

        // A container's quota may allow fewer cores than the machine shows.
        self::assertGreaterThanOrEqual(2, $count);
        self::assertLessThanOrEqual(max(2, (int) shell_exec('nproc')), $count);
    }

    public function testHealthIsServedAndOtherPathsAreNot(): void
    {
        $listener = new Listener();
        $health = $listener->get('/health');

        self::assertSame([200, 'ok'], [$health->status(), trim($health->body())]);
        self::assertSame(404, $listener->get('/')->status());
        self::assertSame(404, $listener->get('/mcp/more')->status());
    }

    public function testHealthNeedsNoFreeWorker(): void
    {
        $listener = new Listener(['workers' => 1]);
        $_held = Runs::hold($listener->app, $listener->client());

        self::assertSame(200, $listener->get('/health')->status());
    }

    public function testAUnixSocketServesAndCanBeBoundAgainAfterACrash(): void
    {
        $folder = new Workspace();
        $address = "unix:{$folder->path}/mcp.sock";
        foreach (['first', 'second'] as $start) {
            $listener = new Listener(['address' => $address]);

            self::assertSame($address, $listener->server->address);
            self::assertSame($start, $listener->client()->call('echo', ['text' => $start])->text());
            $listener->signal(SIGKILL);
            $listener->front->exitCode();
        }
    }

    public function testAUnixSocketIsRemovedAtShutdown(): void
    {
        $folder = new Workspace();
        $listener = new Listener(['address' => "unix:{$folder->path}/mcp.sock"]);

        $listener->front->stop();

        self::assertSame(['.', '..'], scandir($folder->path));
    }

    public function testAnAddressThatIsInUseIsAnErrorAndStaysWithItsOwner(): void
    {
        $folder = new Workspace();
        foreach (['127.0.0.1:0', "unix:{$folder->path}/mcp.sock"] as $address) {
            $owner = new Listener(['address' => $address]);

            self::assertStringContainsString('Uncaught RuntimeException', self::failure(App::released(), [
                'address' => $owner->server->address,
            ]));
            self::assertSame(200, $owner->get('/health')->status());
        }
    }

    public function testAnAddressBeyondLoopbackIsRefused(): void
    {
        // With the port taken, even a broken guard could expose nothing.
        $taken = stream_socket_server('tcp://127.0.0.1:0');
        $port = explode(':', stream_socket_get_name($taken, remote: false))[1];

        self::assertMatchesRegularExpression('/Uncaught InvalidArgumentException: .*public: true/', self::failure(App::released(), [
            'address' => "0.0.0.0:{$port}",
        ]));
    }

    /** @dataProvider badArguments */
    public function testABadArgumentIsNamed(string $name, mixed $value): void
    {
        self::assertMatchesRegularExpression(
            "/Uncaught InvalidArgumentException: .*{$name}/",
            self::failure(App::released(), [$name => $value]),
        );
    }

    public static function badArguments(): array
    {
        return [
            ['address', '127.0.0.1'],
            ['workers', 0],
            ['maxInFlight', 0],
            ['maxRequests', -1],
            ['readTimeout', 0],
            ['watch', [7]],
        ];
    }

    /** @dataProvider bootFailures */
    public function testAWorkerThatFailsToBootEndsTheServerWithoutALoop(string $code): void
    {
        $app = App::released();
        // The front's own run of the script is the first boot, and succeeds.
        $app->release("if (count(file(__DIR__ . '/boots')) > 1) { fwrite(STDERR, 'no database'); {$code} }");

        self::assertMatchesRegularExpression('/no database.*Uncaught RuntimeException/s', self::failure($app));
        $boots = array_map(intval(...), $app->workspace->lines('boots'));
        self::assertLessThanOrEqual(1 + 2, count($boots));
        Proc::awaitEnd($boots);
    }

    public static function bootFailures(): array
    {
        return Table::of(['an exception' => 'throw new LogicException();', 'a clean exit' => 'exit(0);']);
    }

    /** What a script printed that must have ended with an uncaught exception. */
    private static function failure(App $app, array $arguments = []): string
    {
        $process = $app->runCli(arguments: [Json::encode([
            'address' => '127.0.0.1:0',
            ...Listener::ARGUMENTS,
            ...$arguments,
        ])]);
        $output = $process->finish();

        self::assertSame(255, $process->exitCode());
        self::assertStringNotContainsString('listening on', $app->log());

        return $app->log() . $output;
    }
}
