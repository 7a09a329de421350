<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** Processes that serve an App over HTTP on loopback, for as long as this object lives. */
final class WebServer implements Endpoint
{
    /** The size of Debian's PHP-FPM pool. */
    public const WORKERS = 5;

    /**
     * @param string $address host:port, or unix:/path.
     * @param list<Child> $processes The one that listens comes first.
     */
    public function __construct(
        public readonly App $app,
        public readonly string $address,
        public readonly array $processes,
    ) {
        self::awaitListener($app, Http::socketName($address));
    }

    public function __destruct()
    {
        foreach ($this->processes as $process) {
            $process->stop();
        }
    }

    /** nginx in front of PHP-FPM, or of php-cgi for a PHP that has no FPM. */
    public static function fastCgi(App $app): self
    {
        $socket = "{$app->workspace->path}/php.sock";
        $php = FastCgi::start($app, $socket);
        self::awaitListener($app, "unix://{$socket}");
        $address = self::freeAddress();

        return new self($app, $address, [Nginx::start($app, $address, $socket), $php]);
    }

    /** `php -S` */
    public static function builtIn(App $app): self
    {
        $address = self::freeAddress();
        $command = Php::command(
            ['display_errors' => '0', 'log_errors' => '1', ...$app->ini],
            '-S',
            $address,
            $app->script,
        );
        // Its workers outlive their parent unless the whole group is signalled.
        $process = $app->spawn(['setsid', ...$command], ['PHP_CLI_SERVER_WORKERS' => (string) self::WORKERS]);

        return new self($app, $address, [$process]);
    }

    /**
     * A script that calls listen(), found by its start-up line.
     *
     * @param array<string, mixed> $arguments Named arguments for listen(), which fixtures read from `$argv[1]`.
     */
    public static function listen(App $app, array $arguments = []): self
    {
        $process = $app->runCli(arguments: [Json::encode(['address' => '127.0.0.1:0', ...$arguments])]);
        $pattern = '~^roxy: listening on (?|http://(\S+)/mcp|(unix:\S+)) with \d+ workers?$~m';
        Wait::until(
            'listen() starts',
            static fn(): bool => preg_match($pattern, $app->log()) === 1 || !$process->isRunning(),
        );
        if (preg_match($pattern, $app->log(), $match) !== 1) {
            throw new \RuntimeException("listen() did not start:\n{$app->log()}");
        }

        return new self($app, $match[1], [$process]);
    }

    public function url(): string
    {
        return "http://{$this->address}/mcp";
    }

    /** @param array<string, string|null> $headers Null leaves a default header out. */
    public function request(string $method, array $headers = [], string $body = ''): HttpExchange
    {
        return new HttpExchange($this->address, $method, $headers, $body);
    }

    public function send(string $json, array $headers = []): HttpExchange
    {
        return $this->request('POST', $headers, $json);
    }

    public function deliver(string $json, array $headers = []): void
    {
        $response = $this->send($json, $headers);
        if ($response->status() >= 300) {
            throw new \RuntimeException("{$json} was refused with {$response->status()}: {$response->body()}");
        }
    }

    public static function freeAddress(): string
    {
        return (string) stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), remote: false);
    }

    private static function awaitListener(App $app, string $address): void
    {
        set_error_handler(static fn(): bool => true, E_WARNING);
        try {
            Wait::until("{$address} listens", static fn(): bool => stream_socket_client($address) !== false);
        } catch (\RuntimeException $timeout) {
            throw new \RuntimeException("{$timeout->getMessage()}\n{$app->log()}", previous: $timeout);
        } finally {
            restore_error_handler();
        }
    }
}
