<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Door;
use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Child;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Table;
use PHPUnit\Framework\TestCase;

/** However many processes race for a limit of 100, exactly 100 calls are admitted. */
final class RateLimitRaceTest extends TestCase
{
    private const LIMITS = [
        "the server's limit" => ['who_am_i', ['rateLimit' => [100, 600]]],
        "a tool's limit" => ['scarce', []],
    ];

    public static function limits(): array
    {
        return self::LIMITS;
    }

    /** @dataProvider limits */
    public function testEightProcessesThatStartWithNoState(string $tool, array $options): void
    {
        $app = Door::Stdio->app($options);
        $racers = array_map(
            static fn(): Child => $app->runCli(__DIR__ . '/fixtures/racer.php', [$tool, '100']),
            range(1, 8),
        );
        array_map(static fn(Child $racer) => $racer->readLine(), $racers);

        array_map(static fn(Child $racer) => $racer->write("go\n"), $racers);

        $replies = implode('', array_map(static fn(Child $racer): string => $racer->finish(), $racers));
        self::assertSame(
            [200 => 100, 429 => 700],
            self::tally(array_map(Json::decode(...), explode("\n", trim($replies)))),
            $app->log(),
        );
    }

    public static function pools(): array
    {
        return Table::of(Door::POOLS, self::LIMITS);
    }

    /** @dataProvider pools */
    public function testTheWorkersOfAPool(Door $door, array $limit): void
    {
        [$tool, $options] = $limit;
        $client = new Client($door->open($door->app($options), ['workers' => 8]), Era::Stateless);

        $replies = [];
        for ($wave = 0; $wave < 8; $wave++) {
            $calls = array_map(static fn(): Call => $client->call($tool), range(1, 30));
            array_push($replies, ...array_map(static fn(Call $call): array => $call->reply(), $calls));
        }

        self::assertSame([200 => 100, 429 => 140], self::tally($replies));
    }

    /** @return array<int, int> How many replies have each error code, with 200 for none. */
    private static function tally(array $replies): array
    {
        $counts = array_count_values(array_map(
            static fn(array $reply): int => $reply['error']['code'] ?? 200,
            $replies,
        ));
        ksort($counts);

        return $counts;
    }
}
