<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Hosts;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Nginx;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\RedisServer;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** Two hosts that share a Redis and no file, behind a round-robin nginx. */
final class Cluster
{
    public readonly RedisServer $redis;
    public readonly WebServer $balancer;

    /** @var list<WebServer> */
    public array $hosts = [];

    /** @param 'listen'|'fastCgi' $kind */
    public function __construct(string $kind)
    {
        $this->redis = new RedisServer();
        foreach ([0, 1] as $host) {
            $app = App::fixture('tasks', ['store' => $this->redis->url(), 'subscriptions' => true]);
            $this->hosts[$host] = $kind === 'listen'
                ? WebServer::listen($app, [...Listener::ARGUMENTS, 'public' => true])
                : WebServer::fastCgi($app);
        }
        [$app, $address] = [new App(''), WebServer::freeAddress()];
        $this->balancer = new WebServer($app, $address, [Nginx::balance(
            $app,
            $address,
            array_column($this->hosts, 'address'),
        )]);
    }

    /** For a host on listen(), whose processes end with the first. */
    public function kill(int $host): void
    {
        $front = $this->hosts[$host]->processes[0]->pid;
        $processes = [$front, ...Proc::children($front)];
        posix_kill($front, SIGKILL);
        Proc::awaitEnd($processes);
    }

    public function restart(int $host): void
    {
        $dead = $this->hosts[$host];
        $dead->app->workspace->write('log', '');
        $this->hosts[$host] = WebServer::listen($dead->app, [
            ...Listener::ARGUMENTS,
            'public' => true,
            'address' => $dead->address,
        ]);
    }

    /** Lets the held handlers of both hosts return. */
    public function openGates(): void
    {
        foreach ($this->hosts as $host) {
            $host->app->workspace->write('gate', '');
        }
    }
}
