<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Wait;
use PHPUnit\Framework\TestCase;

/** Hanging up cancels a call on 2026-07-28; earlier revisions say that it must not. */
final class DisconnectTest extends TestCase
{
    public function testItCancelsAStatelessCallThatHasNoStream(): void
    {
        $listener = new Listener(['workers' => 1]);
        [$call] = Runs::hold($listener->app, $listener->client());

        $call->inbox->close();

        Wait::until('the handler notices', static fn(): bool => $listener->app->workspace->lines('abandoned') !== []);
        self::assertSame(['held'], $listener->app->workspace->lines('abandoned'));
    }

    public function testAHandshakeCallRunsOn(): void
    {
        $listener = new Listener();
        [$handshake] = Runs::hold($listener->app, $listener->client(Era::Handshake), 'handshake');
        [$stateless] = Runs::hold($listener->app, $listener->client(), 'stateless');

        $handshake->inbox->close();
        $stateless->inbox->close();

        // The later hang-up has had its effect once a worker is free again.
        $listener->client()->call('pid')->text();
        self::assertSame(['stateless'], $listener->app->workspace->lines('abandoned'));
    }

    public function testACancellationReachesAHandshakeCallWhileEveryWorkerIsBusy(): void
    {
        $listener = new Listener(['workers' => 1]);
        $client = $listener->client(Era::Handshake);
        [$call] = Runs::hold($listener->app, $client);

        $client->cancel($call);

        $client->call('pid')->text();
        self::assertSame(['held'], $listener->app->workspace->lines('abandoned'));
    }
}
