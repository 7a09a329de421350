<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Stored;

use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\RedisServer;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use PHPUnit\Framework\TestCase;

/** What an earlier build has stored opens whole. fixtures/write.php has made each folder of fixtures. */
final class StoredFormatTest extends TestCase
{
    public static function stores(): array
    {
        return Table::of(array_map(basename(...), glob(__DIR__ . '/fixtures/version-*')), ['embedded', 'redis']);
    }

    /** @dataProvider stores */
    public function testTasksSealsAndRateCountsGoOn(string $version, string $store): void
    {
        $folder = __DIR__ . "/fixtures/{$version}";
        $handles = Json::decode(file_get_contents("{$folder}/handles.json"))[$store];
        $workspace = new Workspace();
        copy("{$folder}/dump.rdb", "{$workspace->path}/dump.rdb");
        $redis = $store === 'redis'
            ? new RedisServer(['--port', '{port}', '--appendonly', 'no', '--dir', $workspace->path])
            : null;
        if ($redis === null) {
            exec(
                'tar --extract --no-same-owner --file '
                . escapeshellarg("{$folder}/state.tar.gz")
                . " --directory {$workspace->path}",
            );
        }
        $server = new StoredServer("{$workspace->path}/state", ...array_filter([$redis?->url()]));
        $tasks = new Tasks($server);
        $answer = ['action' => 'accept', 'content' => ['name' => 'Ada']];

        self::assertSame('ada: early', $tasks->text($handles['finished']));

        self::assertTrue($server->runTask($handles['waiting']));
        self::assertSame('ada: late', $tasks->text($handles['waiting']));

        $questions = $tasks->send('get', $handles['asking'])['inputRequests'];
        $tasks->send('update', $handles['asking'], ['inputResponses' => array_map(static fn() => $answer, $questions)]);
        self::assertTrue($server->runTask($handles['asking']));
        self::assertSame('Hello, Ada', $tasks->text($handles['asking']));

        $resume = static fn() => $tasks->client->call('greet', params: [
            'requestState' => $handles['seal'],
            'inputResponses' => ['who' => $answer],
        ]);
        self::assertSame('Hello, Ada', $resume()->text());
        self::assertStringContainsString('answered before', $resume()->reply()['error']['message']);

        self::assertSame('granted', $tasks->client->call('scarce')->text());
        self::assertSame(429, $tasks->client->call('scarce')->reply()['error']['code']);
    }
}
