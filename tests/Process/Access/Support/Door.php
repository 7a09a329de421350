<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access\Support;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use Petstack\Roxy\Tests\Support\Access\Operation;

/** The entry points of the access tests' server. */
enum Door: string
{
    case Stdio = 'stdio';
    case HandleRaw = 'handleRaw() behind nginx';
    case HandleHttp = 'handleHttp() behind nginx';
    case FastCgi = 'run() behind nginx';
    case BuiltIn = 'run() under php -S';
    case Listen = 'listen()';

    /** Those meant for production, where one client's requests reach several workers. */
    public const POOLS = [self::FastCgi, self::Listen];

    public static function pools(): array
    {
        return Table::of(self::POOLS);
    }

    /** @param array<string, mixed> $options Named arguments for Server; see the fixture. */
    public function app(array $options = []): App
    {
        $script = match ($this) {
            self::HandleRaw => 'handle-raw',
            self::HandleHttp => 'handle-http',
            self::Listen => 'listen',
            default => 'run',
        };

        return new App(dirname(__DIR__) . "/fixtures/{$script}.php", $options);
    }

    /** @param array<string, mixed> $arguments Named arguments for listen(). */
    public function open(App $app, array $arguments = []): StdioServer|WebServer
    {
        return match ($this) {
            self::Stdio => new StdioServer($app),
            self::BuiltIn => WebServer::builtIn($app),
            self::Listen => WebServer::listen($app, $arguments + Listener::ARGUMENTS),
            default => WebServer::fastCgi($app),
        };
    }

    /** @param array<string, mixed> $options */
    public function start(array $options = []): StdioServer|WebServer
    {
        return $this->open($this->app($options));
    }

    public function seesHeaders(): bool
    {
        return $this !== self::Stdio && $this !== self::HandleRaw;
    }

    /**
     * @param Era|null $era Null for the envelope.
     * @return array<Operation> All that this dialect can ask for here.
     */
    public function operations(?Era $era): array
    {
        return array_filter(Operation::cases(), fn(Operation $operation): bool => match (true) {
            $era === null => in_array($operation, Operation::IN_ENVELOPES, strict: true),
            $operation === Operation::Subscribe => $era === Era::Handshake && $this !== self::HandleRaw,
            $operation === Operation::Listen => $era === Era::Stateless && $this !== self::HandleRaw,
            default => true,
        });
    }
}
