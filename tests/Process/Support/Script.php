<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A server whose script is written in the test. It has `$server`, and `$tool($name, $handler, ...$options)`. */
final class Script
{
    /** @param array<string, string> $ini */
    public static function app(string $code, string $serve, array $ini = [], string $options = ''): App
    {
        $app = new App(dirname(__DIR__) . '/fixtures/written.php', ini: $ini);
        $app->workspace->write('script.php', <<<PHP
            <?php
            use Petstack\\Roxy\\{CallContext, HttpRequest, Result, Server, Task};
            \$home = getenv('ROXY_WORKSPACE');
            \$server = new Server(stateDir: "\$home/state", {$options});
            \$tool = fn (\$name, \$handler, ...\$options) => \$server->tool(\$name, 'A tool', ['type' => 'object'], \$handler, ...\$options);
            {$code}
            {$serve}
            PHP);

        return $app;
    }

    /** With one worker, so that each call meets what the last has left. */
    public static function listen(string $code, array $ini = [], string $options = '', array $arguments = []): WebServer
    {
        $app = self::app($code, '$server->listen(...json_decode($argv[1], true));', $ini, $options);

        return WebServer::listen($app, [...Listener::ARGUMENTS, 'workers' => 1, ...$arguments]);
    }

    public static function stdio(string $code, array $ini = [], string $options = ''): StdioServer
    {
        return new StdioServer(self::app($code, '$server->run();', $ini, $options));
    }

    public static function start(
        EntryPoint $entry,
        string $code,
        array $ini = [],
        string $options = '',
    ): StdioServer|WebServer {
        return $entry === EntryPoint::Stdio ? self::stdio($code, $ini, $options) : self::listen($code, $ini, $options);
    }
}
