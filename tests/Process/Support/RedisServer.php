<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A Redis of the test's own. It keeps its data through a kill, as one that holds tasks should. */
final class RedisServer
{
    public readonly Workspace $workspace;
    public readonly int $port;

    private Child $process;

    /** @param list<string> $arguments `{port}` stands for a free one. */
    public function __construct(
        private readonly array $arguments = ['--port', '{port}'],
    ) {
        $this->workspace = new Workspace();
        $this->port = (int) explode(':', WebServer::freeAddress())[1];
        $this->start();
    }

    public function __destruct()
    {
        $this->kill();
    }

    public function url(): string
    {
        return "redis://127.0.0.1:{$this->port}";
    }

    public function start(): void
    {
        $log = $this->workspace->write('log', '');
        $usual = ['--bind', '127.0.0.1', '--save', '', '--appendonly', 'yes', '--dir', $this->workspace->path];
        $program = getenv('ROXY_REDIS_SERVER');
        $this->process = new Child([
            $program === false ? 'redis-server' : $program,
            ...$usual,
            '--logfile',
            $log,
            ...str_replace('{port}', (string) $this->port, $this->arguments),
        ], $log);
        Wait::until('Redis starts', static fn(): bool => stripos(file_get_contents($log), 'ready to accept') !== false);
    }

    public function signal(int $signal): void
    {
        posix_kill($this->process->pid, $signal);
    }

    public function kill(): void
    {
        if ($this->process->isRunning()) {
            $this->signal(SIGKILL);
        }
        $this->process->exitCode();
    }

    /** All that it has been told to store. */
    public function written(): string
    {
        return implode('', array_map(file_get_contents(...), glob("{$this->workspace->path}/appendonlydir/*")));
    }
}
