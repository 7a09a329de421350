<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client\Support;

use Petstack\Roxy\Client;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use Petstack\Roxy\Tests\Support\ApiTestCase;

abstract class ClientTestCase extends ApiTestCase
{
    protected const SERVER_OPTIONS = ['pageSize' => 7, 'subscriptions' => true];

    protected ?App $app = null;

    /** @var list<WebServer> */
    protected array $webServers = [];

    public static function connections(): array
    {
        return Table::of([EntryPoint::Stdio, EntryPoint::Listen], Era::cases());
    }

    public static function transports(): array
    {
        return Table::of([EntryPoint::Stdio, EntryPoint::Listen]);
    }

    protected function tearDown(): void
    {
        $this->webServers = [];
        $this->app = null;
        gc_collect_cycles();
        parent::tearDown();
    }

    protected static function fixture(string $name): string
    {
        return dirname(__DIR__) . "/fixtures/{$name}.php";
    }

    /** A client of roxy's own server. */
    protected function connect(EntryPoint $entryPoint, ?Era $era = null, mixed ...$options): Client
    {
        $this->app = new App(self::fixture('server'), self::SERVER_OPTIONS);
        $options += ['protocolVersion' => $era?->value, 'timeout' => Wait::SECONDS];
        if ($entryPoint === EntryPoint::Stdio) {
            $options['env'] = [
                ...($options['env'] ?? []),
                'TMPDIR' => $this->app->temporaryDirectory,
                'ROXY_WORKSPACE' => $this->app->workspace->path,
                'ROXY_OPTIONS' => Json::encode(self::SERVER_OPTIONS),
            ];

            return new Client(Php::command(['log_errors' => '1'], $this->app->script), ...$options);
        }
        $server = $entryPoint === EntryPoint::Listen ? WebServer::listen($this->app, [
                'workers' => 3,
                'drainTimeout' => 0.2,
            ]) : WebServer::fastCgi($this->app);
        $this->webServers[] = $server;

        return new Client($server->url(), ...$options);
    }

    /** @return list<string> */
    protected static function unrulyCommand(string $quirk = ''): array
    {
        return [PHP_BINARY, self::fixture('unruly'), $quirk];
    }

    protected static function unruly(string $quirk = '', mixed ...$options): Client
    {
        return new Client(self::unrulyCommand($quirk), ...$options + ['timeout' => Wait::SECONDS]);
    }

    /** Starts fixtures/web.php, and gives its origin. */
    protected function web(mixed ...$options): string
    {
        $this->app = new App(self::fixture('web'), $options);
        $server = WebServer::builtIn($this->app);
        $this->webServers[] = $server;

        return "http://{$server->address}";
    }

    /** @return list<array{path: string, method: string, form: array, headers: array}> What web() has been sent. */
    protected function requests(?string $path = null): array
    {
        $requests = array_map(Json::decode(...), $this->app->workspace->lines('requests'));

        return array_values(array_filter(
            $requests,
            static fn(array $request): bool => ($path ?? $request['path']) === $request['path'],
        ));
    }
}
