<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** The `released` fixture on listen(), with what an operator can see of it and do to it. */
final class Listener
{
    /** A test may end while a handler is still held. */
    public const ARGUMENTS = ['workers' => 2, 'drainTimeout' => 0.2];

    public readonly App $app;
    public readonly WebServer $server;
    public readonly Child $front;

    /**
     * @param array<string, mixed> $arguments Named arguments for listen().
     * @param array<string, mixed> $options Named arguments for Server.
     * @param array<string, string> $ini
     */
    public function __construct(array $arguments = [], array $options = [], array $ini = [])
    {
        $this->app = App::released($options, $ini);
        $this->server = WebServer::listen($this->app, [...self::ARGUMENTS, ...$arguments]);
        $this->front = $this->server->processes[0];
    }

    /** Makes a connection for each message. */
    public function client(Era $era = Era::Stateless): Client
    {
        return new Client($this->server, $era);
    }

    public function connect(): Connection
    {
        return new Connection($this->server->address);
    }

    /** @return list<Client> Each keeps one connection alive. */
    public function pool(int $size): array
    {
        return array_map(fn(): Client => new Client($this->connect(), Era::Stateless), range(1, $size));
    }

    public function get(string $path): HttpExchange
    {
        return new HttpExchange($this->server->address, 'GET', [], '', $path);
    }

    /** @return list<int> */
    public function workers(): array
    {
        return Proc::children($this->front->pid);
    }

    public function signal(int $signal): void
    {
        posix_kill($this->front->pid, $signal);
    }

    /** Returns once the old workers have gone. */
    public function reload(): void
    {
        $old = $this->workers();
        $this->signal(SIGHUP);
        Proc::awaitEnd($old);
    }
}
