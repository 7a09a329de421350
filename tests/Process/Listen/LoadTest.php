<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Runs;
use PHPUnit\Framework\TestCase;

/** Reloads, recycling and kills while sixteen connections keep every worker busy. */
final class LoadTest extends TestCase
{
    private const ROUNDS = 120;

    public function testReloadingAndRecyclingLoseNoCall(): void
    {
        $listener = new Listener(['maxRequests' => 250]);

        $failed = self::load($listener, static fn() => $listener->signal(SIGHUP));

        self::assertSame([], $failed);
        self::assertGreaterThan(4, count(array_unique(array_column(Runs::of($listener->app), 0))));
    }

    public function testKillingLosesOnlyTheCallsInsideTheKilledWorkers(): void
    {
        $listener = new Listener();
        $killed = [];

        $failed = self::load($listener, static function () use ($listener, &$killed): void {
            // The worker that began a call most recently is the likeliest to be inside one.
            $runs = Runs::of($listener->app);
            $victim = end($runs)[0];
            if (in_array($victim, $listener->workers(), strict: true)) {
                posix_kill($killed[] = $victim, SIGKILL);
            }
            if ((count($killed) % 3) === 0) {
                $listener->signal(SIGHUP);
            }
        });

        self::assertNotSame([], $failed);
        self::assertLessThanOrEqual(count($killed), count($failed));
        self::assertSame(
            [],
            array_diff(array_column(array_intersect_key(Runs::of($listener->app), $failed), 0), $killed),
        );
    }

    /**
     * Checks that every call gets a reply, and that none runs twice.
     *
     * @param \Closure(): mixed $disturb Called in every tenth round, with its calls in flight.
     * @return array<string, true> By the label of each call that failed.
     */
    private static function load(Listener $listener, \Closure $disturb): array
    {
        $pool = $listener->pool(16);
        $failed = [];
        for ($round = 1; $round <= self::ROUNDS; $round++) {
            $calls = [];
            foreach ($pool as $index => $client) {
                $calls["{$round}/{$index}"] = $client->call('record', ['label' => "{$round}/{$index}"]);
            }
            if (($round % 10) === 0) {
                $disturb();
            }
            foreach ($calls as $label => $call) {
                $reply = $call->reply();
                $outcome = $reply['error']['code'] ?? $reply['result']['content'][0]['text'];
                self::assertContains($outcome, [$label, -32603]);
                $failed += $outcome === $label ? [] : [$label => true];
            }
        }
        self::assertSame(1, max(array_map(count(...), Runs::of($listener->app))));

        return $failed;
    }
}
