<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Child;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** A server ends with its client, however that ends. */
final class LifetimeTest extends ClientTestCase
{
    public function testNothingStartsBeforeTheFirstRequestOrOutlivesTheClient(): void
    {
        $before = [Proc::children(getmypid()), Proc::statistic(getmypid(), 'Threads')];
        $client = self::unruly();
        self::assertSame($before, [Proc::children(getmypid()), Proc::statistic(getmypid(), 'Threads')]);

        $pid = $client->callTool('pid')->text;
        self::assertSame($before[1], Proc::statistic(getmypid(), 'Threads'));
        unset($client);

        self::assertDirectoryDoesNotExist("/proc/{$pid}");
    }

    public function testAClientInACycleIsCollectedAndLeavesNoDescriptor(): void
    {
        self::unruly()->info();
        $before = Proc::openFiles(getmypid());
        $client = self::unruly(log: static function () use (&$client): void {});
        $client->info();

        unset($client);
        gc_collect_cycles();

        self::assertSame($before, Proc::openFiles(getmypid()));
    }

    public function testAServerThatWillNotEndIsKilledWithItsChildren(): void
    {
        $client = self::unruly();
        [$pid, $child] = array_map(intval(...), explode(' ', $client->callTool('stubborn')->text));

        $client->close();

        self::assertDirectoryDoesNotExist("/proc/{$pid}");
        Proc::awaitEnd([$child]);
    }

    public function testAServerInheritsNoFileOfTheApplication(): void
    {
        $file = fopen("{$this->scratch}/private", 'w');

        self::assertStringNotContainsString('/private', self::unruly()->callTool('files')->text);
        fclose($file);
    }

    public static function endings(): array
    {
        return [
            'exit in a callback' => ['exit(5);', 5],
            'an uncaught exception' => ['throw new Exception();', 255],
            'the memory limit' => ['ini_set("memory_limit", "8M"); str_repeat("x", 1 << 30);', 255],
            'the time limit' => ['set_time_limit(1); while (true);', 255],
            'SIGKILL' => ['posix_kill(getmypid(), SIGKILL);', 128 + SIGKILL],
        ];
    }

    /** @dataProvider endings */
    public function testAServerEndsWithAScriptThatEndsInACallback(string $ending, int $exitCode): void
    {
        $script = $this->script("\$client = new Client(\$command, log: function () { {$ending} });
            echo \$client->callTool('pid')->text, PHP_EOL;
            \$client->callTool('chatter');");

        $pid = (int) $script->readLine();

        self::assertSame($exitCode, $script->exitCode(), $this->app->log());
        Proc::awaitEnd([$pid]);
    }

    public function testAForkGetsItsOwnServerAndLeavesItsParents(): void
    {
        $script = $this->script(<<<'PHP'
            $client = new Client($command);
            $pid = fn() => $client->callTool('pid')->text . "\n";
            echo $pid();
            foreach ([fn() => print $pid(), fn() => $client->close(), fn() => null] as $work) {
                pcntl_fork() === 0 && exit((int) ($work() && false));
                pcntl_wait($status);
            }
            echo $pid();
            PHP);

        [$first, $forks, $last] = explode("\n", $script->finish());

        self::assertSame([0, '', $first], [$script->exitCode(), $this->app->log(), $last]);
        self::assertNotSame($first, $forks);
        self::assertDirectoryDoesNotExist("/proc/{$forks}");
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testAForkInACallbackLeavesTheRequestToItsParent(Era $era): void
    {
        $url = "{$this->web()}/mcp";
        $script = $this->script(<<<PHP
            \$client = new Client('{$url}', protocolVersion: '{$era->value}', elicit: function () {
                pcntl_fork() === 0 || pcntl_wait(\$status);
                return ['name' => 'Ada'];
            });
            try {
                echo \$client->callTool('greet')->text, PHP_EOL;
            } catch (Petstack\Roxy\Exception\ConnectionException) {
                echo \$client->callTool('echo', ['text' => 'own'])->text, PHP_EOL;
            }
            PHP);

        self::assertSame("own\nHello, Ada\n", $script->finish(), $this->app->log());
    }

    /**
     * @testWith ["pcntl_signal(SIGCHLD, SIG_IGN);"]
     *           ["pcntl_async_signals(true); pcntl_signal(SIGCHLD, fn() => pcntl_wait($status, WNOHANG));"]
     *           ["pcntl_signal(SIGPIPE, SIG_DFL);"]
     */
    public function testItBearsWithTheApplicationsSignalSettings(string $setting): void
    {
        $script = $this->script($setting . <<<'PHP'
            $client = new Client($command);
            $pid = $client->callTool('pid')->text;
            posix_kill((int) $pid, SIGKILL);
            while (preg_match('/^State:\s+[^Z\s]/m', (string) @file_get_contents("/proc/{$pid}/status")) === 1);
            echo $client->callTools([['pid']])[0]->exception::class, ' ', $client->callTool('spawn')->text;
            PHP);

        [$class, $pid, $child] = explode(' ', $script->finish());

        self::assertSame([ConnectionException::class, 0], [$class, $script->exitCode()]);
        Proc::awaitEnd([(int) $pid, (int) $child]);
    }

    public function testASignalHandlerRunsWhileACallWaits(): void
    {
        $script = $this->script(<<<'PHP'
            pcntl_async_signals(true);
            pcntl_signal(SIGALRM, fn() => exit(42));
            pcntl_alarm(1);
            (new Client($command))->callTool('ignore', timeout: INF);
            PHP);

        self::assertSame(42, $script->exitCode());
    }

    public function testAResultTooLargeForTheMemoryLimitIsAnException(): void
    {
        $url = "{$this->web()}/mcp";
        $script = $this->script("ini_set('memory_limit', '8M');
            echo (new Client('{$url}'))->callTools([['large', ['bytes' => 9_000_000]]])[0]->text;");

        self::assertMentions($script->finish(), 'memory_limit');
        self::assertSame(0, $script->exitCode());
    }

    /**
     * @testWith [""]
     *           ["exit;"]
     *           ["ini_set('memory_limit', '8M'); str_repeat('x', 1 << 30);"]
     */
    public function testAWebRequestLeavesNoServerInItsWorker(string $ending): void
    {
        $this->write(<<<PHP
            \$GLOBALS['kept'] = \$client = new Client(\$command, roots: function () { {$ending} return []; });
            file_put_contents(getenv('ROXY_WORKSPACE') . '/pids', \$client->callTool('pid')->text . PHP_EOL, FILE_APPEND);
            \$client->callTools([['circles']]);
            PHP);
        $server = WebServer::fastCgi($this->app);

        for ($request = 0; $request < 8; $request++) {
            $server->request('POST')->body();
        }

        $pids = $this->app->workspace->lines('pids');
        self::assertCount(8, array_unique($pids), $this->app->log());
        Wait::until(
            'all are reaped',
            static fn(): bool => (
                array_filter($pids, static fn(string $pid): bool => glob("/proc/{$pid}") !== []) === []
            ),
        );
    }

    private function write(string $code): void
    {
        $command = var_export(self::unrulyCommand(), return: true);
        file_put_contents(
            "{$this->scratch}/app.php",
            "<?php use Petstack\\Roxy\\Client; \$command = {$command}; {$code}",
        );
        $this->app = new App("{$this->scratch}/app.php");
    }

    private function script(string $code): Child
    {
        $this->write($code);

        return $this->app->runCli();
    }
}
