<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** What a script prints never corrupts a reply. */
final class StrayOutputTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::everywhere */
    public function testWhatAHandlerPrintsGoesToTheOperator(EntryPoint $entry, Era $era): void
    {
        $server = $entry->start(ini: ['display_errors' => '1', 'error_reporting' => '-1']);

        self::assertSame(
            'quiet',
            (new Client($server, $era))
                ->call('noisy')
                ->text(),
        );
        // Under listen(), standard output carries no protocol, so it is left as it is.
        $printed = $entry === EntryPoint::Listen ? $server->processes[0]->readLine() : $server->app->log();
        self::assertStringContainsString('stray echo', $printed);
        self::assertStringContainsString('stray deprecation', $server->app->log());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::entryPoints */
    public function testAnOutputBufferLeftOpenSwallowsNoReply(EntryPoint $entry): void
    {
        $client = new Client($entry->start(), Era::Stateless);

        self::assertSame('quiet', $client->call('open_buffer')->text());
        self::assertSame('next', $client->call('echo', ['text' => 'next'])->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testWritesToTheDescriptorGoToStandardError(Era $era): void
    {
        $server = EntryPoint::Stdio->start();

        self::assertSame(
            'quiet',
            (new Client($server, $era))
                ->call('write_stdout')
                ->text(),
        );
        self::assertSame('', $server->process->finish());
        self::assertStringContainsString("stray write\nstray child\n", $server->app->log());
    }

    public function testOnStdioTheFirstReplyStartsItsOwnLineAfterEarlierOutput(): void
    {
        $server = new StdioServer(App::fixture('early-output'));
        $server->deliver('{"jsonrpc":"2.0","id":1,"method":"ping"}');
        $lines = explode("\n", trim($server->process->finish()));

        self::assertSame(['jsonrpc' => '2.0', 'id' => 1, 'result' => []], Json::decode(end($lines)));
    }

    public function testOverHttpEarlierOutputThatIsStillBufferedIsDropped(): void
    {
        $client = new Client(WebServer::fastCgi(App::fixture('early-output')), Era::Stateless);

        self::assertSame('clean', $client->call('echo', ['text' => 'clean'])->text());
    }
}
