<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Isolation;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Script;
use PHPUnit\Framework\TestCase;

/** What PHP's own settings and odd corners must not do to a call. */
final class EngineTest extends TestCase
{
    private const CALL = '\'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run","arguments":{"percent":5000}}}\'';

    public function testAFatalErrorInADestructorIsRecordedAsOneInTheHandlerIs(): void
    {
        $server = Script::stdio(<<<'PHP'
            $tool('run', fn () => new class { public $a = 1; function __destruct() { str_repeat('x', 1 << 40); } });
            $tool('fine', fn () => 'fine');
            PHP, ['memory_limit' => '64M'], 'audit: true');
        $client = new Client($server, Era::Stateless);

        self::assertSame(-32603, $client->call('run')->reply()['error']['code']);
        self::assertSame('fine', $client->call('fine')->text());
        self::assertStringContainsString('tools/call run by anonymous: failed', $server->app->log());
    }

    public static function changes(): iterable
    {
        yield ['$view = @new ArrayObject($request); $view["body"] = "";'];
        yield ['@array_walk($request, function (&$value, $name) { $name === "body" && $value = ""; });'];
        yield ['@mb_convert_variables("UTF-16", "UTF-8", $request);'];
    }

    /** @dataProvider changes */
    public function testNothingChangesARequestWhileItIsHandled(string $change): void
    {
        $app = Script::app(<<<'PHP'
            $tool('run', function (array $arguments) use (&$request) {
                try {
                    (require getenv('ROXY_WORKSPACE') . '/change.php')($request);
                } catch (Throwable) {
                }
                return strlen($request->body) === 999 ? 'whole' : 'freed';
            });
            PHP, '$request = new HttpRequest("POST", ["Content-Type" => "application/json"], str_pad('
        . self::CALL
        . ', 999));
            echo $server->handleHttp($request)->body;');

        $app->workspace->write('change.php', "<?php return function (\$request) { {$change} };");

        self::assertStringContainsString('whole', $app->runCli()->finish());
    }

    public function testNoProgramIsStartedWhereProcOpenIsDisabled(): void
    {
        $app = Script::app(
            'if (!function_exists("proc_open")) { function proc_open() {} }',
            <<<'PHP'
                try {
                    (new Petstack\Roxy\Client(['touch', "$home/touched"]))->tools();
                } catch (Throwable $thrown) {
                    echo $thrown->getMessage();
                }
                PHP,
            ['disable_functions' => 'proc_open,exec'],
        );
        $command = $app->runCli(dirname(__DIR__, 3) . '/bin/roxy', [
            'list',
            '--',
            'touch',
            "{$app->workspace->path}/touched",
        ]);

        self::assertStringContainsString('proc_open', $app->runCli()->finish());
        self::assertNotSame(0, $command->exitCode());
        self::assertFileDoesNotExist("{$app->workspace->path}/touched");
    }

    public function testADocblockThatOpcacheDropsIsNeverIgnored(): void
    {
        $app = Script::app(
            <<<'PHP'
                class Tools {
                    /** @param int<1, 100> $percent */
                    #[Petstack\Roxy\Attribute\AsTool]
                    function run(int $percent): string { return 'It ran.'; }
                }
                PHP,
            'try { echo $server->register(Tools::class)->handleRaw('
            . self::CALL
            . '); } catch (Throwable $thrown) { echo $thrown->getMessage(); }',
            [
                'opcache.enable_cli' => '1',
                'opcache.save_comments' => '0',
                'opcache.file_update_protection' => '0',
            ],
        );

        self::assertStringContainsString('opcache.save_comments', $app->runCli()->finish());
    }
}
