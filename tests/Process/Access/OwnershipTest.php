<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Bearer;
use Petstack\Roxy\Tests\Process\Access\Support\Door;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use PHPUnit\Framework\TestCase;

/** Another user who has learned a session's id, and sends it with a good token of their own, gains nothing. */
final class OwnershipTest extends TestCase
{
    private const OWNER = 'the-token-of-the-owner';
    private const GUEST = 'the-token-of-the-guest';
    private const OPTIONS = ['tokens' => [self::OWNER => 'owner', self::GUEST => 'guest'], 'subscriptions' => true];

    /** @dataProvider \Petstack\Roxy\Tests\Process\Access\Support\Door::pools */
    public function testAWaitingCallTakesNoAnswerOrCancellationFromAnotherUser(Door $door): void
    {
        $bearer = new Bearer($door->start(self::OPTIONS), self::OWNER);
        $client = $bearer->client(Era::Handshake);
        $call = $client->call('greet');
        $ask = $call->next();
        $answer = static fn(string $name) => $client->deliver([
            'id' => $ask['id'],
            'result' => ['action' => 'accept', 'content' => ['name' => $name]],
        ]);

        $bearer->token = self::GUEST;
        $answer('guest');
        $client->cancel($call);
        $bearer->token = self::OWNER;
        $answer('owner');

        self::assertSame('Hello, owner', $call->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Access\Support\Door::pools */
    public function testARunningCallIsCancelledByItsOwnerAlone(Door $door): void
    {
        $server = $door->start(self::OPTIONS);
        $bearer = new Bearer($server, self::OWNER);
        $client = $bearer->client(Era::Handshake);
        [$kept] = Runs::hold($server->app, $client, 'kept');
        $bearer->token = self::GUEST;
        $client->cancel($kept);
        $bearer->token = self::OWNER;
        [$cancelled] = Runs::hold($server->app, $client, 'cancelled');

        $client->cancel($cancelled);
        Wait::until('the handler notices', static fn(): bool => $server->app->workspace->lines('abandoned') !== []);
        $server->app->workspace->write('gate', '');

        self::assertSame('through', $kept->text());
        self::assertSame(['cancelled'], $server->app->workspace->lines('abandoned'));
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Access\Support\Door::pools */
    public function testTheLogLevelIsTheOwners(Door $door): void
    {
        $bearer = new Bearer($door->start(self::OPTIONS), self::OWNER);
        $client = $bearer->client(Era::Handshake);
        $client->request('logging/setLevel', ['level' => 'error'])->result();

        $bearer->token = self::GUEST;
        $client->request('logging/setLevel', ['level' => 'debug'])->result();
        $bearer->token = self::OWNER;

        self::assertSame('a failure', $client->call('log')->next()['params']['data']);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Access\Support\Door::pools */
    public function testEachUsersStreamCarriesTheirOwnSubscriptions(Door $door): void
    {
        $bearer = new Bearer($door->start(self::OPTIONS), self::OWNER);
        $client = $bearer->client(Era::Handshake);
        $client->request('resources/subscribe', ['uri' => 'note://owner'])->result();
        $ownerStream = $bearer->openStream();
        $bearer->token = self::GUEST;
        $client->request('resources/subscribe', ['uri' => 'note://guest'])->result();
        $guestStream = $bearer->openStream();

        // Each would first hear of the other's note.
        foreach (['note://owner', 'note://guest'] as $uri) {
            $client->call('touch', ['uri' => $uri])->result();
        }
        self::assertSame('note://guest', $guestStream->next()['params']['uri']);
        self::assertSame('note://owner', $ownerStream->next()['params']['uri']);

        $client->request('resources/unsubscribe', ['uri' => 'note://owner'])->result();
        foreach (['note://guest', 'note://owner'] as $uri) {
            $client->call('touch', ['uri' => $uri])->result();
        }
        self::assertSame('note://owner', $ownerStream->next()['params']['uri']);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Access\Support\Door::pools */
    public function testAListenerHearsNothingOfWhatItMayNotRead(Door $door): void
    {
        $client = (new Bearer($door->start(self::OPTIONS), self::GUEST))->client();
        $uris = ['diary://today', 'diary://days/monday', 'note://open'];
        $stream = $client->request('subscriptions/listen', ['notifications' => ['resourceSubscriptions' => $uris]]);
        self::assertSame(['note://open'], $stream->next()['params']['notifications']['resourceSubscriptions']);

        foreach ($uris as $uri) {
            $client->call('touch', ['uri' => $uri])->result();
        }

        self::assertSame('note://open', $stream->next()['params']['uri']);
    }

    public function testEveryStreamEndsWhenItsTokenExpires(): void
    {
        $issuer = new Issuer();
        $servers = array_map(static fn(Door $door) => $door->start([
            'oauth' => $issuer->settings(),
            'subscriptions' => true,
        ]), Door::POOLS);
        $expiry = time() + 3;
        $streams = [];
        foreach ($servers as $server) {
            $bearer = new Bearer($server, $issuer->token(['exp' => $expiry]));
            $bearer->client(Era::Handshake);
            array_push($streams, $bearer->openStream(), $bearer->client()->listen('note://open'));
        }

        foreach ($streams as $stream) {
            self::assertTrue($stream->isEventStream());
            // A closing result may come first.
            self::assertNull($stream->next() === null ? null : $stream->next());
            self::assertGreaterThanOrEqual($expiry - 1, time());
        }
    }
}
