<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue\Support;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Child;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use Petstack\Roxy\Tests\Process\Support\Workspace;

/** A framework's application, in production, with this package installed by Composer. Its users are ada and bob. */
final class Site
{
    public readonly string $root;

    public readonly App $app;

    private readonly Workspace $workspace;

    private ?WebServer $web = null;

    /** @var list<StdioServer> */
    private array $stdioServers = [];

    /**
     * @param array<string, string> $files Added to the application's own, or put in their place.
     * @param array<string, string> $environment
     */
    public function __construct(
        public readonly Framework $framework,
        array $files = [],
        array $environment = [],
    ) {
        $this->workspace = new Workspace();
        $this->root = $this->workspace->path;
        self::shell('cp', '-a', self::installed($framework) . '/.', $this->root);
        foreach ($files + $framework->firstExamples() as $name => $contents) {
            $this->write($name, $contents);
        }
        $this->write('.env', implode("\n", array_map(
            static fn(string $name, string $value): string => "{$name}=\"{$value}\"",
            array_keys($environment += parse_ini_file("{$this->root}/.env", scanner_mode: INI_SCANNER_RAW)),
            $environment,
        )));
        $this->sql(file_get_contents("{$this->root}/database/schema.sql"));
        $this->app = new App("{$this->root}/public/index.php", ini: ['opcache.file_update_protection' => '0']);
    }

    public function __destruct()
    {
        // Before their files are removed.
        foreach ($this->stdioServers as $server) {
            $server->process->finish();
        }
        $this->web = null;
    }

    public function write(string $name, string $contents): void
    {
        is_dir(dirname("{$this->root}/{$name}")) || mkdir(dirname("{$this->root}/{$name}"), recursive: true);
        $this->workspace->write($name, $contents);
    }

    public function sql(string $statements): void
    {
        $this->database()->exec($statements);
    }

    public function database(): \PDO
    {
        return new \PDO("sqlite:{$this->root}/database/database.sqlite");
    }

    public function web(): WebServer
    {
        return $this->web ??= WebServer::fastCgi($this->app);
    }

    public function route(#[\SensitiveParameter] ?string $token, ?string $path = null, array $headers = []): Route
    {
        return new Route($this->web(), $path ?? $this->framework->path(), $token, $headers);
    }

    public function client(?string $user, ?string $path = null, Era $era = Era::Stateless): Client
    {
        return new Client($this->route($user === null ? null : "{$user}-token", $path), $era);
    }

    public function stdio(string ...$arguments): Client
    {
        return new Client($this->stdioServer(...$arguments), Era::Stateless);
    }

    public function stdioServer(string ...$arguments): StdioServer
    {
        $argv = var_export(['console.php', 'roxy:stdio', ...$arguments], true);
        $script = $this->workspace->write(
            'stdio-' . md5($argv) . '.php',
            "<?php \$_SERVER['argv'] = {$argv}; require __DIR__ . '/console.php';",
        );

        return $this->stdioServers[] = new StdioServer(new App($script, ini: ['error_log' => $this->app->logFile]));
    }

    /** Runs a queue's worker until it has done this many jobs, and returns its process id. */
    public function work(int $jobs = 1): int
    {
        $worker = $this->framework === Framework::Laravel
            ? $this->start('console.php', 'queue:work', 'database', '--queue=mcp', "--max-jobs={$jobs}")
            : $this->start('console.php', 'messenger:consume', 'async', "--limit={$jobs}");
        $output = $worker->finish();

        return $worker->exitCode() === 0 ? $worker->pid : throw new \RuntimeException($output . $this->app->log());
    }

    public function start(string $script, string ...$arguments): Child
    {
        return $this->app->runCli("{$this->root}/{$script}", $arguments);
    }

    /** Runs a command of the framework's console, which must succeed, and returns its output. */
    public function console(string ...$arguments): string
    {
        $process = $this->start('console.php', ...$arguments);
        $output = $process->finish();

        return $process->exitCode() === 0 ? $output : throw new \RuntimeException($output . $this->app->log());
    }

    /** Does what a deployment of a Laravel application does. */
    public function optimize(): void
    {
        self::shell(
            'composer',
            'dump-autoload',
            '--optimize',
            '--no-plugins',
            '--no-interaction',
            '--ignore-platform-reqs',
            "--working-dir={$this->root}",
        );
        $this->console('config:cache');
        $this->console('event:cache');
        $this->console('route:cache');
    }

    /** The folder of the application as it is after `composer install`. */
    private static function installed(Framework $framework): string
    {
        static $workspaces = [];
        if (array_key_exists($framework->value, $workspaces)) {
            return $workspaces[$framework->value]->path;
        }
        $workspace = new Workspace();
        $workspaces[$framework->value] = $workspace;
        $project = dirname(__DIR__, 3);
        self::shell(
            'cp',
            '-a',
            "{$project}/tests/frameworks/{$framework->value}/.",
            "{$project}/tests/frameworks/probe",
            $workspace->path,
        );
        self::shell('mkdir', '-p', "{$workspace->path}/bootstrap/cache", "{$workspace->path}/storage/framework/views");
        $workspace->write('framework.php', "<?php require '{$framework->vendor()}/autoload.php';");
        $workspace->write('composer.json', Json::encode([
            'repositories' => [
                [
                    'type' => 'path',
                    'url' => $project,
                    'options' => ['symlink' => true, 'versions' => ['roxy/mcp' => '1.0.0']],
                ],
                ['packagist.org' => false],
            ],
            'require' => ['roxy/mcp' => '*'],
            'autoload' => [
                'psr-4' => ['App\\' => $framework === Framework::Laravel ? 'app/' : 'src/', 'App\\Probe\\' => 'probe/'],
                'files' => ['framework.php'],
            ],
        ]));
        self::shell(
            'composer',
            'install',
            '--no-interaction',
            '--no-plugins',
            '--ignore-platform-reqs',
            "--working-dir={$workspace->path}",
        );

        return $workspace->path;
    }

    private static function shell(string ...$command): void
    {
        exec(implode(' ', array_map(escapeshellarg(...), $command)) . ' 2>&1', $output, $status);
        $status === 0 || throw new \RuntimeException(implode("\n", $output));
    }
}
