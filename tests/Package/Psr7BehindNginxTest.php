<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Package;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** Psr7Adapter under a real web server, with output buffering on. */
final class Psr7BehindNginxTest extends TestCase
{
    private WebServer $server;

    protected function setUp(): void
    {
        $this->server = WebServer::fastCgi(new App(__DIR__ . '/fixtures/psr7.php', ['subscriptions' => true]));
    }

    protected function tearDown(): void
    {
        unset($this->server);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testEachEventLeavesAtOnce(Era $era): void
    {
        $call = (new Client($this->server, $era))->call('gated', params: ['_meta' => ['progressToken' => 1]]);

        self::assertSame('notifications/progress', $call->next()['method']);
        $this->server->app->workspace->write('gate', '');
        self::assertSame('notifications/progress', $call->next()['method']);
        self::assertSame('through', $call->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testAsksForInput(Era $era): void
    {
        $reply = (new Client($this->server, $era))->converse('greet', [
            'elicitation/create' => ['action' => 'accept', 'content' => ['name' => 'Ada']],
        ]);

        self::assertSame('Hello, Ada', $reply['result']['content'][0]['text']);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testRelaysChanges(Era $era): void
    {
        $changes = (new Client($this->server, $era))->listen('note://a');
        $this->server->app->announce('note://a');

        self::assertSame('note://a', $changes->next()['params']['uri']);
    }

    public function testWhatAStreamingHandlerPrintsStaysOutOfTheStream(): void
    {
        $call = (new Client($this->server, Era::Stateless))->call('noisy', params: ['_meta' => ['progressToken' => 1]]);
        $body = $call->inbox->body();

        self::assertStringContainsString('quiet', $body);
        self::assertStringNotContainsString('stray', $body);
    }
}
