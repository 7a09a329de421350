<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\Roxy;
use Petstack\Roxy\Tests\Process\Support\Php;

final class CommandTest extends ClientTestCase
{
    public function testListDescribesAScriptACommandAndAUrlAlike(): void
    {
        $script = $this->roxy('list', self::fixture('server'));

        self::assertSame([0, ''], [$script->exitCode, $script->errors]);
        self::assertStringStartsWith("fixture 1.0.0 (MCP 2026-07-28)\n\nTools\n", $script->output);
        self::assertMentions(
            $script->output,
            "  echo(text: string)\n      Returns its text\n",
            'route(region?: string)',
            'review(lines)',
            'note://{name}',
            'file:///logo.png',
        );
        self::assertSame(
            $script->output,
            $this->roxy('list', '--', ...Php::command([], self::fixture('server')))->output,
        );
        self::assertSame($script->output, $this->roxy('list', "{$this->web()}/mcp")->output);
    }

    public function testListGivesJsonAsTheServerWroteIt(): void
    {
        $listing = json_decode($this->roxy('list', self::fixture('server'), '--json', '--protocol=2025-06-18')->output);

        self::assertSame(
            ['server', 'tools', 'resources', 'resourceTemplates', 'prompts'],
            array_keys((array) $listing),
        );
        self::assertSame('2025-06-18', $listing->server->protocolVersion);
        self::assertSame('{"type":"object","properties":{}}', json_encode($listing->tools[0]->inputSchema));
    }

    public function testCallTypesItsArgumentsByTheSchema(): void
    {
        $words = ['{"n":0,"first":true}', 'n=7', 'list=[1]', 'name=a=b', '-'];
        $mirrored = Roxy::run(['call', self::fixture('server'), 'mirror', ...$words], input: '{"piped":"yes"}');

        self::assertSame(
            ['n' => 7, 'first' => true, 'list' => [1], 'name' => 'a=b', 'piped' => 'yes'],
            $mirrored->json()['arguments'],
        );
        self::assertSame("1e3\n", $this->call('echo', 'text=1e3')->output);
    }

    public function testListAndCallSeeTheToolsThatAreLeftToASearch(): void
    {
        $url = "{$this->web(toolSearch: true)}/mcp";

        self::assertMentions($this->roxy('list', $url)->output, 'route(region?: string)');
        self::assertSame("12345\n", $this->roxy('call', $url, 'route', 'region=12345')->output);
    }

    public function testCallPrintsEachBlockOrTheWholeResult(): void
    {
        self::assertSame("one\n[resource_link, note://a]\ntwo\n", $this->call('blocks')->output);
        self::assertSame(2, $this->call('blocks', '--json')->json()['_meta']['example/cost']);
    }

    public function testProgressAndLogsGoToStandardError(): void
    {
        touch("{$this->scratch}/gate");
        [$gated, $logged] = [$this->call('gated'), $this->call('log')];

        self::assertSame(["through\n", "[50%]\n[100%]\n"], [$gated->output, $gated->errors]);
        self::assertSame(["logged\n", "[error] a failure\n"], [$logged->output, $logged->errors]);
    }

    public function testOnATerminalProgressIsOneLineAndAServersTextIsInert(): void
    {
        touch("{$this->scratch}/gate");

        self::assertMatchesRegularExpression(
            '/\r\e\[K\[100%] \(\d+ s\)\r\e\[Kthrough\r\n$/',
            $this->onTerminal('gated'),
        );
        self::assertStringEndsWith("\u{fffd}[2Jgone\r\n", $this->onTerminal('echo', "text=\e[2Jgone"));
    }

    public function testQuestionsAreAnsweredFromStandardInput(): void
    {
        $answer = static fn(string $tool, string $input): Roxy => Roxy::run([
            'call',
            self::fixture('server'),
            $tool,
        ], input: $input);

        self::assertSame("Hello, 42\n", $answer('greet', "\n42\n")->output);
        self::assertEquals(['size' => 3, 'gift' => true], $answer('wrap', "\ny\n")->json());
        self::assertMentions($answer('pay', "y\n")->errors, 'https://pay.example/7');
        self::assertMentions($answer('greet', '')->output, 'cancelled');
    }

    public function testEachKindOfFailureHasItsExitCode(): void
    {
        $unruly = ['--', ...self::unrulyCommand()];
        $cases = [
            [1, 'server', 'nothing', ['call', self::fixture('server'), 'nothing']],
            [2, 'usage', 'neither a PHP script nor a URL', ['list', 'missing.php']],
            [3, 'connection', 'the last words', ['call', 'exit', ...$unruly]],
            [3, 'protocol', 'not a message', ['call', 'babble', ...$unruly]],
            [4, 'timeout', '0.1 seconds', ['call', '--timeout', '0.1', 'ignore', ...$unruly]],
            [5, 'authorization', '401', ['list', "{$this->web()}/protected"]],
        ];

        foreach ($cases as [$exitCode, $kind, $words, $arguments]) {
            [$plain, $json] = [$this->roxy(...$arguments), $this->roxy('--json', ...$arguments)];
            self::assertSame(
                [$exitCode, '', $exitCode],
                [$plain->exitCode, $plain->output, $json->exitCode],
                $plain->errors,
            );
            self::assertMentions($plain->errors, $words);
            self::assertSame($kind, $json->json()['error']['kind']);
        }
        self::assertSame([1, "Out of stock.\n"], [$this->call('refuse')->exitCode, $this->call('refuse')->output]);
    }

    public function testAToolThatThrowsIsExplainedByItsServersLog(): void
    {
        $command = Php::command(['log_errors' => '1'], self::fixture('server'));

        self::assertMentions($this->roxy('call', 'throw', '--', ...$command)->errors, 'the private cause');
    }

    /**
     * @testWith [["lst", "x"], "no command \"lst\""]
     *           [["list"], "Name a server"]
     *           [["list", "--"], "must follow"]
     *           [["list", "--colour", "--", "php"], "--colour"]
     *           [["list", "extra", "--", "php"], "\"extra\""]
     *           [["list", "--token", "t", "--", "php"], "only for a URL"]
     *           [["list", "--strict", "--", "php"], "only for check"]
     *           [["list", "--timeout", "soon", "--", "php"], "--timeout"]
     *           [["list", "-H", "plain", "http://127.0.0.1:1/"], "--header"]
     *           [["call", "--", "php"], "Name the tool"]
     *           [["call", "add", "1", "--", "php"], "name=value"]
     *           [["call", "add", "{oops", "--", "php"], "not valid JSON"]
     *           [["config", "--for", "emacs", "--", "php"], "vscode"]
     */
    public function testWrongUsageIsNamed(array $arguments, string $words): void
    {
        $run = $this->roxy(...$arguments);

        self::assertSame(2, $run->exitCode);
        self::assertMentions($run->errors, $words, '--help');
    }

    public function testItHasHelpAndAVersion(): void
    {
        self::assertMentions($this->roxy()->output, 'roxy call');
        self::assertSame($this->roxy()->output, $this->roxy('call', '--help')->output);
        self::assertSame('roxy ' . phpversion('roxy') . "\n", $this->roxy('-V')->output);
    }

    public function testWithoutTheExtensionItSaysHowToInstallIt(): void
    {
        $run = Roxy::spawn([PHP_BINARY, '-n', Roxy::path(), 'list', 'server.php']);

        self::assertSame([6, ''], [$run->exitCode, $run->output]);
        self::assertMentions($run->errors, 'make install PHP=' . PHP_BINARY, 'extension=roxy');
    }

    public function testCredentialsComeFromOptionsOrTheEnvironment(): void
    {
        $origin = $this->web();
        $seen = static fn(array $options): array => Roxy::run(['call', "{$origin}/mcp", 'describe', ...$options], [
            'ROXY_TOKEN' => 'ambient',
        ])->json()['headers'];

        self::assertSame('Bearer ambient', $seen([])['authorization']);
        $given = $seen(['--token', 'given', '-H', 'X-Tenant: a:b']);
        self::assertSame(['Bearer given', 'a:b'], [$given['authorization'], $given['x-tenant']]);
        self::assertSame(
            0,
            Roxy::run(['list', "{$origin}/protected", '--client-id', 'app'], [
                'ROXY_CLIENT_SECRET' => 'the secret',
            ])->exitCode,
        );

        $environment = Roxy::run(['call', self::fixture('server'), 'describe', '-e', 'A=1'], [
            'ROXY_TOKEN' => 'ambient',
            'B' => '2',
        ])->json()['environment'];
        self::assertSame(['1', '2', null], [$environment['A'], $environment['B'], $environment['ROXY_TOKEN'] ?? null]);
    }

    public function testConfigGivesEntriesThatWorkFromAnyFolder(): void
    {
        $command = Php::command([], Roxy::path(), 'config', 'server.php', '--json', '-e', 'A=1');
        $files = Roxy::spawn($command, directory: dirname(self::fixture('server')))->json();

        $entries = [
            $files['claude-desktop']['mcpServers'],
            $files['claude-code']['mcpServers'],
            $files['cursor']['mcpServers'],
            $files['vscode']['servers'],
        ];
        foreach (array_column($entries, 'fixtures') as $entry) {
            $client = new Client([$entry['command'], ...$entry['args']], $entry['env'], cwd: '/');
            self::assertSame('1', $client->callTool('describe')->structured['environment']['A']);
        }
        self::assertCount(4, array_column($entries, 'fixtures'));
        self::assertMentions(
            $this->roxy('config', self::fixture('server'))->output,
            'Claude Desktop: claude_desktop_config.json',
            'VS Code: .vscode/mcp.json',
        );
    }

    public function testConfigGivesAUrlAsEachApplicationTakesItAndNoAmbientToken(): void
    {
        $url = 'https://mcp.shop.example/mcp';
        $entry = ['url' => $url, 'headers' => ['X-Key' => 'k']];

        self::assertSame(
            [
                'claude-desktop' => null,
                'claude-code' => ['mcpServers' => ['shop' => ['type' => 'http', ...$entry]]],
                'cursor' => ['mcpServers' => ['shop' => $entry]],
                'vscode' => ['servers' => ['shop' => ['type' => 'http', ...$entry]]],
            ],
            Roxy::run(['config', $url, '--json', '-H', 'X-Key: k'], ['ROXY_TOKEN' => 'ambient'])->json(),
        );
        self::assertSame(
            ['mcpServers' => ['a"b' => ['url' => $url]]],
            $this->roxy('config', $url, '--for', 'cursor', '--name', 'a"b')->json(),
        );
        self::assertMentions($this->roxy('config', $url, '--for', 'claude-desktop')->errors, 'Connectors');
    }

    private function roxy(string ...$arguments): Roxy
    {
        return Roxy::run($arguments, ['ROXY_WORKSPACE' => $this->scratch, 'TMPDIR' => $this->scratch]);
    }

    private function call(string ...$arguments): Roxy
    {
        return $this->roxy('call', self::fixture('server'), ...$arguments);
    }

    private function onTerminal(string ...$arguments): string
    {
        $command = array_map(
            escapeshellarg(...),
            Php::command([], Roxy::path(), 'call', self::fixture('server'), ...$arguments),
        );

        return Roxy::spawn(['script', '-qec', implode(' ', $command), '/dev/null'], [
            'ROXY_WORKSPACE' => $this->scratch,
        ])->output;
    }
}
