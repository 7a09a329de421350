<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use PHPUnit\Framework\TestCase;

/** SIGHUP, and the watch option, replace the workers and keep everything else. */
final class ReloadTest extends TestCase
{
    public function testNewCodeServesWhileARunningCallFinishesOnTheOld(): void
    {
        $listener = new Listener();
        $old = $listener->workers();
        [$client] = $listener->pool(1);
        [$held] = Runs::hold($listener->app, $listener->client());
        $listener->app->release('return "second";');

        $listener->signal(SIGHUP);

        self::awaitRelease($client, 'second');
        $listener->app->workspace->write('gate', '');
        self::assertSame('through', $held->text());
        Proc::awaitEnd($old);
        self::assertCount(2, $listener->workers());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testSubscriptionsStayOpenAndHearThatTheListsChanged(Era $era): void
    {
        $listener = new Listener(options: ['subscriptions' => true]);
        $changes = $listener->client($era)->listen('note://a');

        $listener->reload();
        $listener->app->announce('note://a');

        $methods = [];
        while (end($methods) !== 'notifications/resources/updated') {
            $methods[] = $changes->next()['method'];
        }
        self::assertContains('notifications/tools/list_changed', $methods);
    }

    public function testAWaitingAskIsAnsweredOnANewWorker(): void
    {
        $listener = new Listener();
        $client = $listener->client(Era::Handshake);
        $call = $client->call('greet');
        $ask = $call->next();

        $listener->reload();

        $client->deliver(['id' => $ask['id'], 'result' => ['action' => 'accept', 'content' => ['name' => 'Ada']]]);
        self::assertSame('Hello, Ada', $call->text());
    }

    public function testAFailedReloadKeepsTheOldWorkersAndALaterOneWorks(): void
    {
        $listener = new Listener();
        $old = $listener->workers();
        $listener->app->release('throw new LogicException("a bad release");');

        $listener->signal(SIGHUP);

        $listener->app->awaitLog('a bad release');
        Wait::until('only the old workers are left', static fn(): bool => $listener->workers() === $old);
        self::assertSame('first', $listener->client()->call('release')->text());

        $listener->app->release('return "mended";');
        $listener->reload();
        self::assertSame('mended', $listener->client()->call('release')->text());
    }

    public function testWatchReloadsWhenALoadedFileChangesEvenAfterASyntaxError(): void
    {
        $listener = new Listener(['watch' => true]);

        $listener->app->release('return');
        $listener->app->awaitLog('syntax error');
        self::assertSame('first', $listener->client()->call('release')->text());

        $listener->app->release('return "second";');
        self::awaitRelease($listener->client(), 'second');
    }

    public function testWatchReloadsWhenAFileAppearsInAGivenDirectory(): void
    {
        $watched = new Workspace();
        mkdir("{$watched->path}/nested");
        $listener = new Listener(['watch' => [$watched->path]]);
        $old = $listener->workers();

        $watched->write('nested/Added.php', '<?php');

        Proc::awaitEnd($old);
        self::assertContains((int) $listener->client()->call('pid')->text(), $listener->workers());
    }

    private static function awaitRelease(Client $client, string $release): void
    {
        Wait::until("{$release} is served", static fn(): bool => $client->call('release')->text() === $release);
    }
}
