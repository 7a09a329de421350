<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use PHPUnit\Framework\TestCase;

/** Requests stay within memory_limit, and leave nothing behind. */
final class MemoryTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::entryPoints */
    public function testARequestTooBigForTheMemoryLimitGetsAnError(EntryPoint $entry): void
    {
        $client = new Client($entry->start(ini: ['memory_limit' => '16M']), Era::Stateless);
        // 1.6 MB of JSON, and about 75 MB of PHP arrays.
        $reply = $client->call('echo', ['text' => 'big', 'rows' => array_fill(0, count: 200_000, value: [
                'a' => 1,
            ])])->reply();

        self::assertStringContainsString('memory_limit', $reply['error']['message']);
        self::assertSame('next', $client->call('echo', ['text' => 'next'])->text());
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testALongLivedServerStaysTheSameSize(Era $era): void
    {
        $server = EntryPoint::Stdio->start();
        $client = new Client($server, $era);
        $rssAfter = static function (int $rounds) use ($server, $client): int {
            for ($round = 0; $round < $rounds; $round++) {
                $client->call('echo', ['text' => str_repeat('x', times: 500), "key{$round}" => [$round]])->text();
                $client->call('echo', ['text' => ['invalid']])->result();
                $client->call("unknown{$round}")->reply();
                $client->call('throw')->reply();
                $client->request('resources/read', ['uri' => "note://{$round}"])->result();
                $client->converse('greet', [
                    'elicitation/create' => ['action' => 'accept', 'content' => ['name' => 'Ada']],
                ]);
            }

            return $server->process->statistic('RssAnon');
        };
        $warm = $rssAfter(500);

        // PHP's own counter cannot see the extension's allocations. This is 64 bytes a round.
        self::assertLessThan($warm + 256, $rssAfter(4000));
    }
}
