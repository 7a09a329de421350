<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Bearer;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

final class ApacheTest extends TestCase
{
    private const MODULES = '/usr/lib/apache2/modules';

    private const SCRIPT = <<<'PHP'
        <?php
        use Petstack\Roxy\{Principal, Server};

        (new Server(tokens: ['the-token-of-the-owner' => new Principal('owner')]))
            ->tool('tool', 'Reads $_SERVER', ['type' => 'object'], fn () => $_SERVER['HTTP_AUTHORIZATION'] ?? 'unset')
            ->run();
        PHP;

    public function testTheTokenIsFoundThoughTheModuleLeavesItOutOfTheServerVariables(): void
    {
        $server = self::start();

        self::assertSame(
            'unset',
            (new Bearer($server, 'the-token-of-the-owner'))
                ->client()
                ->call('tool')
                ->text(),
        );
        self::assertSame(401, (new Bearer($server, 'wrong'))->client()->call('tool')->inbox->status());
    }

    private static function start(): WebServer
    {
        $modules = self::MODULES;
        $php = "{$modules}/libphp" . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION . '.so';
        if (!is_file($php)) {
            self::markTestSkipped("Needs Apache's module for this PHP, {$php}.");
        }
        $app = new App('mcp');
        $folder = $app->workspace->path;
        $app->workspace->write('php.ini', 'extension=' . Php::extension());
        // Apache will not serve as root, so its workers may be another user.
        chmod($app->workspace->write($app->script, self::SCRIPT), 0o644);
        chmod($folder, 0o711);
        $user = posix_geteuid() === 0 ? "User nobody\nGroup nogroup" : '';
        $address = stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), remote: false);
        $configuration = $app->workspace->write('apache.conf', <<<APACHE
            LoadModule mpm_prefork_module {$modules}/mod_mpm_prefork.so
            LoadModule authz_core_module {$modules}/mod_authz_core.so
            LoadModule php_module {$php}
            {$user}
            ServerName localhost
            Listen {$address}
            PidFile {$folder}/apache.pid
            ErrorLog {$app->logFile}
            DocumentRoot {$folder}
            PHPIniDir {$folder}
            SetHandler application/x-httpd-php
            APACHE);

        // It signals its whole process group when it stops.
        return new WebServer($app, $address, [$app->spawn([
            'setsid',
            '/usr/sbin/apache2',
            '-DFOREGROUND',
            '-d',
            $folder,
            '-f',
            $configuration,
        ])]);
    }
}
