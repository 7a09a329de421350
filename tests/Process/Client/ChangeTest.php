<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Exception\ServerException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Table;

final class ChangeTest extends ClientTestCase
{
    /** @dataProvider connections */
    public function testItHearsOfWhatItHasSubscribedTo(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);
        $client->subscribe('note://a');
        $client->subscribe('note://b', 'tools');
        self::assertNull($client->waitForChange(0));

        $client->callTool('touch', ['uri' => 'note://a']);
        self::assertSame('note://a', $client->waitForChange());

        $client->unsubscribe('note://a');
        $client->callTool('touch', ['uri' => 'note://a']);
        $client->callTool('touch', ['uri' => 'note://b']);
        self::assertSame('note://b', $client->waitForChange());
        self::assertNull($client->waitForChange(0.05));
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testItHearsOfAChangedList(Era $era): void
    {
        $client = $this->connect(EntryPoint::Stdio, $era);
        $client->subscribe('tools');

        $client->callTool('add_tool');

        self::assertSame('tools', $client->waitForChange());
        self::assertContains('added', array_column($client->listTools(), 'name'));
    }

    /** @dataProvider connections */
    public function testAfterAGapEverythingCountsAsChanged(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);
        $client->subscribe('note://a', 'tools');

        $client->close();

        self::assertSame(['note://a', 'tools', null], array_map($client->waitForChange(...), [0, 0, 0]));
        $client->callTool('touch', ['uri' => 'note://a']);
        self::assertSame('note://a', $client->waitForChange());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testWaitingEndsWhenTheServerHasGone(Era $era): void
    {
        $client = $this->connect(EntryPoint::Listen, $era);
        $client->subscribe('note://a');
        $client->callTool('touch', ['uri' => 'note://a']);
        $client->waitForChange();

        $this->webServers = [];

        self::assertThrows(ConnectionException::class, $client->waitForChange(...));
    }

    public function testAnOlderServersStreamMustOpenAndItsReopeningIsAGap(): void
    {
        $origin = $this->web(subscriptions: true);
        $streamless = new Client("{$origin}/no-stream", protocolVersion: '2025-11-25');
        $brief = new Client("{$origin}/brief-stream", protocolVersion: '2025-11-25');

        self::assertThrows(ConnectionException::class, static fn() => $streamless->subscribe('tools'), 'stream');
        self::assertFalse($streamless->callTool('pid')->isError);

        $brief->subscribe('tools');
        self::assertSame('tools', $brief->waitForChange());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testAServerThatReportsNoChangesSaysSo(Era $era): void
    {
        $client = new Client("{$this->web()}/mcp", protocolVersion: $era->value);

        self::assertThrows(ServerException::class, static fn() => $client->subscribe('note://a'));
        self::assertThrows(\LogicException::class, $client->waitForChange(...), 'subscribe()');
    }
}
