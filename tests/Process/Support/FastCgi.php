<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** Starts the FastCGI server of the running PHP, set up as Debian sets up PHP-FPM. */
final class FastCgi
{
    /** Where Debian's php.ini differs from PHP's built-in defaults in a way that a server notices. */
    private const DEBIAN_INI = ['output_buffering' => '4096', 'display_errors' => '0', 'log_errors' => '1'];

    /** Both servers leave our process group, so interrupting the tests would otherwise leave them running. */
    private const END_WITH_PARENT = ['setpriv', '--pdeathsig', 'TERM'];

    /** Null for a PHP that has none. */
    public static function fpm(): ?string
    {
        $fpm = dirname(PHP_BINARY, 2) . '/sbin/php-fpm' . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;

        return is_executable($fpm) ? $fpm : null;
    }

    public static function start(App $app, string $socket): Child
    {
        $ini = ['error_log' => $app->logFile, ...$app->ini];
        $fpm = self::fpm();
        if ($fpm === null) {
            return $app->spawn([
                ...self::END_WITH_PARENT,
                dirname(PHP_BINARY) . '/php-cgi',
                ...Php::options([...self::DEBIAN_INI, ...$ini]),
                '-b',
                $socket,
            ], ['PHP_FCGI_CHILDREN' => (string) WebServer::WORKERS, 'PHP_FCGI_MAX_REQUESTS' => '0']);
        }

        $workers = WebServer::WORKERS;
        // Static, since a dynamic pool takes a second to grow by each worker.
        $configuration = $app->workspace->write('fpm.conf', <<<INI
            [global]
            error_log = {$app->logFile}
            log_level = warning
            [www]
            listen = {$socket}
            pm = static
            pm.max_children = {$workers}
            clear_env = no
            INI);

        return $app->spawn([
            ...self::END_WITH_PARENT,
            $fpm,
            '--nodaemonize',
            '--allow-to-run-as-root',
            '--fpm-config',
            $configuration,
            ...Php::options($ini),
        ]);
    }
}
