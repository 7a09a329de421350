<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A server with the empty database `test`, which anyone may use. */
final class MariaDb
{
    public readonly string $socket;

    private readonly Workspace $workspace;

    private readonly Child $process;

    public function __construct()
    {
        $this->workspace = new Workspace();
        $folder = $this->workspace->path;
        $this->socket = "{$folder}/socket";
        mkdir("{$folder}/data/test", recursive: true);
        $log = $this->workspace->write('log', '');
        $this->process = new Child([
            '/usr/sbin/mariadbd',
            '--no-defaults',
            '--user=' . posix_getpwuid(posix_geteuid())['name'],
            "--datadir={$folder}/data",
            "--socket={$this->socket}",
            '--skip-networking',
            '--skip-grant-tables',
            '--innodb-log-file-size=4M',
        ], $log);
        Wait::until('MariaDB starts', static fn(): bool => str_contains(
            file_get_contents($log),
            'ready for connections',
        ));
    }

    public function __destruct()
    {
        $this->process->stop();
    }
}
