<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use PHPUnit\Framework\TestCase;

/** Changes reach the clients that listen for them, whichever process announces them. */
final class SubscriptionTest extends TestCase
{
    private const ON = ['subscriptions' => true];

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streaming */
    public function testAChangeAnnouncedByAnotherProcessArrives(EntryPoint $entry, Era $era): void
    {
        $server = $entry->start(self::ON);
        $server->app->announce('note://watched');
        $changes = (new Client($server, $era))->listen('note://watched');

        // Neither the earlier announcement nor the other resource may come before this.
        $server->app->announce('note://other', 'tools');
        self::assertSame('notifications/tools/list_changed', $changes->next()['method']);

        $server->app->announce('note://watched');
        $update = $changes->next();
        self::assertSame(['notifications/resources/updated', 'note://watched'], [
            $update['method'],
            $update['params']['uri'],
        ]);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::http */
    public function testAToolAddedInAnotherWorkerIsAnnouncedToEveryListener(EntryPoint $entry, Era $era): void
    {
        $server = $entry->start(self::ON);
        $streams = [(new Client($server, $era))->listen('note://a'), (new Client($server, $era))->listen('note://a')];

        (new Client($server, $era))
            ->call('add_tool')
            ->text();

        foreach ($streams as $stream) {
            self::assertSame('notifications/tools/list_changed', $stream->next()['method']);
        }
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testStdioDeliversItsOwnChangesWithNoOptionAndNoState(Era $era): void
    {
        $server = EntryPoint::Stdio->start();
        $client = new Client($server, $era);
        $client->listen('note://a');

        $call = $client->call('add_tool');

        self::assertSame(['notifications/tools/list_changed'], array_column([$call->next(), $call->next()], 'method'));
        self::assertSame('here', $client->call('added')->text());
        self::assertSame(['.', '..'], scandir($server->app->temporaryDirectory));
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streamingEntryPoints */
    public function testSubscribingAndUnsubscribingApplyToAnOpenStream(EntryPoint $entry): void
    {
        $server = $entry->start(self::ON);
        $client = new Client($server, Era::Handshake);
        $changes = $client->listen('note://old');
        $client->request('resources/unsubscribe', ['uri' => 'note://old'])->result();
        $client->request('resources/subscribe', ['uri' => 'note://new'])->result();

        $server->app->announce('note://old', 'note://new');

        self::assertSame('note://new', $changes->next()['params']['uri']);
    }

    public function testAServerOfAnotherNameIsNotHeard(): void
    {
        $state = new Workspace();
        $options = [...self::ON, 'stateDir' => $state->path];
        $client = new Client(EntryPoint::FastCgi->start($options), Era::Stateless);
        $changes = $client->listen('note://a');

        App::fixture('run', [...$options, 'name' => 'stranger'])->announce('tools');
        App::fixture('run', $options)->announce('note://a');

        self::assertSame('notifications/resources/updated', $changes->next()['method']);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::httpEntryPoints */
    public function testOverHttpTheyAreAdvertisedOnlyWhenTurnedOn(EntryPoint $entry): void
    {
        foreach ([false, true] as $subscriptions) {
            $client = new Client($entry->start(['subscriptions' => $subscriptions]), Era::Stateless);
            $capabilities = $client->request('server/discover')->result()['capabilities'];

            self::assertSame($subscriptions, $capabilities['tools']['listChanged'] ?? false);
            self::assertSame($subscriptions, $capabilities['resources']['subscribe'] ?? false);
        }
    }
}
