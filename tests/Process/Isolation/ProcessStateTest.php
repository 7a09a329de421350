<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Isolation;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Script;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use PHPUnit\Framework\TestCase;

/** Each call of a long-lived process starts as the script left things. */
final class ProcessStateTest extends TestCase
{
    /** What a call does, and how a later one would see it. */
    private const CHANGES = [
        'a session' => [
            'session_start(); $_SESSION["user"] = "ada"',
            '(function () { session_start(); return $_SESSION; })()',
        ],
        'a chosen session' => [
            'session_id("chosen"); session_start(); session_write_close()',
            '[session_id(), $_SESSION ?? null]',
        ],
        'superglobals' => [
            '$_GET["a"] = $_COOKIE["a"] = $_ENV["a"] = $_REQUEST["a"] = 1; unset($_SERVER["OWN"]); $_POST = 5',
            '[$_GET, $_POST, $_COOKIE, $_ENV["a"] ?? 0, $_REQUEST, $_SERVER["OWN"] ?? 0]',
        ],
        'the environment' => [
            'putenv("ADDED=1"); putenv("OWN"); putenv("HOME=/x")',
            '[getenv("ADDED"), getenv("OWN"), getenv("HOME")]',
        ],
        'the directory' => ['chdir("/")', 'getcwd()'],
        'the directory, through an earlier closure' => ['$GLOBALS["chdir"]("/")', 'getcwd()'],
        'the umask' => ['umask(0)', 'umask()'],
        'the time zone' => ['date_default_timezone_set("Asia/Tokyo")', 'date("e")'],
        'the time zone, by ini' => ['ini_set("date.timezone", "Asia/Tokyo")', 'date("e")'],
        'the locale' => ['setlocale(LC_ALL, "C.UTF-8")', 'setlocale(LC_ALL, "0")'],
        'ini values' => [
            'ini_set("precision", "3"); ini_set("user_agent", "x"); ini_restore("default_charset"); error_reporting(0)',
            '[ini_get("precision"), ini_get("user_agent"), ini_get("default_charset"), error_reporting()]',
        ],
        'open_basedir' => ['ini_set("open_basedir", "/nowhere")', 'is_dir("/tmp")'],
        'an added error handler' => [
            'set_error_handler("is_int"); set_exception_handler("is_int")',
            '$GLOBALS["handlers"]()',
        ],
        'a removed error handler' => [
            'restore_error_handler(); restore_error_handler(); restore_exception_handler()',
            '$GLOBALS["handlers"]()',
        ],
        'output buffers' => ['ob_start(); ob_start(); echo "left"', 'ob_get_level()'],
        'the last error' => ['restore_error_handler(); @trigger_error("secret")', 'error_get_last()'],
        'the default stream context' => [
            'stream_context_set_default(["http" => ["header" => "Authorization: ada"]])',
            'stream_context_get_options(stream_context_get_default())',
        ],
        'encodings' => [
            'mb_internal_encoding("ISO-8859-1"); libxml_use_internal_errors(true)',
            '[mb_internal_encoding(), libxml_use_internal_errors()]',
        ],
        'the seed' => ['mt_srand(1)', 'mt_rand() === 895547922'],
    ];

    private const SET_UP = <<<'PHP'
        ini_set('session.save_path', $home);
        ini_set('precision', '10');
        ini_set('default_charset', 'ASCII');
        date_default_timezone_set('Europe/Oslo');
        putenv('OWN=1');
        $_SERVER['OWN'] = 1;
        chdir($home);
        $chdir = chdir(...);
        set_error_handler('is_string');
        set_exception_handler('is_object');
        $handlers = function () {
            $found = [set_error_handler(null), set_exception_handler(null)];
            restore_error_handler();
            restore_exception_handler();
            return $found;
        };
        PHP;

    public static function changes(): iterable
    {
        return self::CHANGES;
    }

    /** @dataProvider changes */
    public function testACallLeavesNothingForTheNext(string $change, string $look): void
    {
        $server = Script::listen(self::SET_UP . <<<PHP
            \$tool('change', function (array \$arguments) { {$change}; return \$arguments['throws'] ? throw new Exception() : 'changed'; });
            \$tool('look', fn () => json_encode([{$look}, getmypid()]));
            PHP);
        $client = new Client($server, Era::Stateless);
        $before = $client->call('look')->text();

        foreach ([false, true] as $throws) {
            self::assertSame($throws, array_key_exists(
                'error',
                $client->call('change', ['throws' => $throws])->reply(),
            ));
            self::assertSame($before, $client->call('look')->text(), $server->app->log());
        }
    }

    public static function taskRunners(): iterable
    {
        yield 'a worker of listen()' => [static fn(string $code) => Script::listen($code, options: 'taskWorkers: 1')];
        yield 'a worker of stdio' => [static fn(string $code) => Script::stdio($code, options: 'taskWorkers: 1')];
        yield 'runTask()' => [
            static fn(string $code) => Script::stdio(
                $code,
                options: 'taskQueue: function ($id) use (&$server) { $server->runTask($id); }',
            ),
        ];
    }

    /** @dataProvider taskRunners */
    public function testATaskLeavesNothingForTheNext(\Closure $start): void
    {
        $all = array_diff_key(self::CHANGES, array_flip([
            'a chosen session',
            'a removed error handler',
            'open_basedir',
            'the last error',
            'the seed',
        ]));
        [$changes, $looks] = [implode('; ', array_column($all, 0)), implode(', ', array_column($all, 1))];
        $tasks = new Tasks($start(self::SET_UP . <<<PHP
            \$tool('change', function () { {$changes}; return 'changed'; }, task: true);
            \$tool('look', fn () => json_encode([{$looks}, getmypid()]), task: true);
            PHP));
        $before = $tasks->text($tasks->start('look'));

        self::assertSame('changed', $tasks->text($tasks->start('change')));
        self::assertSame($before, $tasks->text($tasks->start('look')));
    }

    public function testASessionIsSavedWhenItsCallEnds(): void
    {
        $client = new Client(Script::listen(<<<'PHP'
            session_save_path($home);
            $tool('count', function (array $arguments) {
                $_COOKIE[session_name()] = $arguments['id'];
                session_start();
                return (string) ($_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1);
            });
            PHP), Era::Stateless);

        self::assertSame(
            ['1', '1', '2'],
            array_map(static fn(string $id) => $client->call('count', ['id' => $id])->text(), ['ada', 'bob', 'ada']),
        );
    }

    public function testStaticsStayAndAWorkerThatCannotBePutBackIsReplaced(): void
    {
        $server = Script::listen(<<<'PHP'
            $tool('count', function () { static $calls = 0; return (string) ++$calls; });
            $tool('spoil', fn () => (string) ob_start(null, 0, 0));
            PHP);
        $client = new Client($server, Era::Stateless);

        self::assertSame(['1', '2', '1', '1'], array_map(static fn(string $tool) => $client->call($tool)->text(), [
            'count',
            'count',
            'spoil',
            'count',
        ]));
        self::assertStringContainsString('output buffers', $server->app->log());
    }

    public function testOnStdioTheOneCallerKeepsItsSettings(): void
    {
        $client = new Client(
            Script::stdio('$tool("go", fn () => (string) chdir("/")); $tool("where", fn () => getcwd());'),
            Era::Stateless,
        );
        $client->call('go')->text();

        self::assertSame('/', $client->call('where')->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::supervised */
    public function testAFileIsSeenAsItIsNow(EntryPoint $entry): void
    {
        $server = Script::start(
            $entry,
            '$tool("size", fn () => is_file("$home/file") ? (string) filesize("$home/file") : "gone");',
        );
        $client = new Client($server, Era::Stateless);
        foreach (['a', 'abc'] as $contents) {
            $file = $server->app->workspace->write('file', $contents);
            self::assertSame((string) strlen($contents), $client->call('size')->text());
        }
        unlink($file);

        self::assertSame('gone', $client->call('size')->text());
    }

    public static function timeLimits(): array
    {
        return Table::of(EntryPoint::SUPERVISED, ['by a call' => '', 'by the script' => 'set_time_limit(1);']);
    }

    /** @dataProvider timeLimits */
    public function testATimeLimitEndsWithItsCall(EntryPoint $entry, string $setUp): void
    {
        $client = new Client(Script::start($entry, $setUp . <<<'PHP'
            $tool('limit', fn () => (string) set_time_limit(1));
            $tool('work', function () {
                $used = fn () => getrusage()['ru_utime.tv_sec'] + getrusage()['ru_utime.tv_usec'] / 1e6;
                for ($end = $used() + 0.4; $used() < $end; md5(str_repeat('x', 1 << 16)));
                return 'done';
            });
            PHP), Era::Stateless);
        $client->call('limit')->text();

        self::assertSame(['done', 'done', 'done'], array_map(static fn() => $client->call('work')->text(), [1, 2, 3]));
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::supervised */
    public function testCallTimeoutEndsWhatTheHandlerHasStartedAndNothingElse(EntryPoint $entry): void
    {
        $server = Script::start($entry, <<<'PHP'
            $tool('daemon', fn () => trim(shell_exec('sleep 20 >/dev/null 2>&1 & echo $!')));
            $tool('stuck', function () use ($home) {
                ($copy = pcntl_fork()) === 0 && exit(sleep(20));
                shell_exec("(sleep 20 & printf '%s ' \$! >$home/children); sleep 20 & echo \$! \$\$ $copy >>$home/children; wait");
                touch("$home/went-on");
            });
            PHP, options: 'callTimeout: 0.5');
        $client = new Client($server, Era::Stateless);
        $daemon = (int) $client->call('daemon')->text();

        self::assertStringContainsString('callTimeout', $client->call('stuck')->reply()['error']['message']);
        $children = array_map(intval(...), explode(' ', $server->app->workspace->lines('children')[0]));
        $started = microtime(true);
        Proc::awaitEnd($children);
        self::assertLessThan(10, microtime(true) - $started);
        self::assertFileDoesNotExist("{$server->app->workspace->path}/went-on");
        self::assertTrue(Proc::isAlive($daemon) && posix_kill($daemon, SIGKILL));
    }
}
