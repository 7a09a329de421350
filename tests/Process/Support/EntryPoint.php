<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** The ways to put the fixture server in front of a client. A new one is a case here, and joins the tables. */
enum EntryPoint: string
{
    case Stdio = 'stdio';
    case FastCgi = 'run() behind nginx';
    case BuiltIn = 'run() under php -S';
    case Controller = 'handleRaw() behind nginx';

    /** Those that speak all of Streamable HTTP. */
    public const HTTP = [self::FastCgi, self::BuiltIn];

    /** Those that can send a client more than the reply. */
    public const STREAMING = [self::Stdio, ...self::HTTP];

    /**
     * @param array<string, mixed> $options Named arguments for Server.
     * @param array<string, string> $ini
     */
    public function start(array $options = [], array $ini = []): StdioServer|WebServer
    {
        $app = App::fixture($this === self::Controller ? 'controller' : 'run', $options, $ini);

        return match ($this) {
            self::Stdio => new StdioServer($app),
            self::FastCgi, self::Controller => WebServer::fastCgi($app),
            self::BuiltIn => WebServer::builtIn($app),
        };
    }
}
