<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Wait;
use PHPUnit\Framework\TestCase;

/** A running handler learns that its client gave up, even when another worker is told. */
final class CancellationTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::streaming */
    public function testTheHandlerSeesItAndTheServerGoesOn(EntryPoint $entry, Era $era): void
    {
        $server = $entry->start();
        $client = new Client($server, $era);
        $call = $client->call('until_cancelled', params: ['_meta' => ['progressToken' => 1]]);
        self::assertSame('notifications/progress', $call->next()['method']);

        $client->cancel($call);

        Wait::until('the handler notices', static fn(): bool => file_exists(
            "{$server->app->workspace->path}/cancelled",
        ));
        // On stdio this also shows that the cancelled call got no reply.
        self::assertSame('next', $client->call('echo', ['text' => 'next'])->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::pools */
    public function testAnotherSessionCannotCancelACall(EntryPoint $entry): void
    {
        $server = $entry->start();
        $client = new Client($server, Era::Handshake);
        $call = $client->call('greet');
        $ask = $call->next();

        (new Client($server, Era::Handshake))->cancel($call);

        $client->deliver(['id' => $ask['id'], 'result' => ['action' => 'accept', 'content' => ['name' => 'Ada']]]);
        self::assertSame('Hello, Ada', $call->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::pools */
    public function testCancellingACallThatWaitsForAnAnswerEndsItsStream(EntryPoint $entry): void
    {
        $client = new Client($entry->start(), Era::Handshake);
        $call = $client->call('greet');
        $call->next();

        $client->cancel($call);

        self::assertStringNotContainsString('Hello', $call->inbox->body());
    }
}
