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
    case Listen = 'listen()';

    /** Those that speak all of Streamable HTTP. */
    public const HTTP = [self::FastCgi, self::BuiltIn, self::Listen];

    /** Those that can send a client more than the reply. */
    public const STREAMING = [self::Stdio, ...self::HTTP];

    /** Those whose processes roxy itself keeps alive. */
    public const SUPERVISED = [self::Stdio, self::Listen];

    /**
     * @param array<string, mixed> $options Named arguments for Server.
     * @param array<string, string> $ini
     */
    public function start(array $options = [], array $ini = []): StdioServer|WebServer
    {
        $script = match ($this) {
            self::Controller => 'controller',
            self::Listen => 'listen',
            default => 'run',
        };
        $app = App::fixture($script, $options, $ini);

        return match ($this) {
            self::Stdio => new StdioServer($app),
            self::FastCgi, self::Controller => WebServer::fastCgi($app),
            self::BuiltIn => WebServer::builtIn($app),
            self::Listen => WebServer::listen($app, Listener::ARGUMENTS),
        };
    }
}
