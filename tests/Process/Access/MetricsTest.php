<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Bearer;
use Petstack\Roxy\Tests\Process\Access\Support\Door;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

final class MetricsTest extends TestCase
{
    private const TOKEN = 'the-token-of-the-owner';

    public function testTheCallsOfAllWorkersAreCountedByOutcome(): void
    {
        $server = self::start(['tokens' => [self::TOKEN => 'owner']]);
        $client = (new Bearer($server, self::TOKEN))->client();

        $calls = array_map($client->call(...), [...array_fill(0, 20, 'who_am_i'), 'refuse', 'diary', 'greet']);
        array_map(static fn($call) => $call->reply(), $calls);
        $client->request('tools/list')->result();

        $count = static fn(
            string $name,
            string $outcome,
        ): string => "roxy_calls_total{method=\"tools/call\",name=\"{$name}\",outcome=\"{$outcome}\"}";
        self::assertSame(
            [
                $count('diary', 'denied') => 1.0,
                $count('greet', 'input_required') => 1.0,
                $count('refuse', 'error') => 1.0,
                $count('who_am_i', 'ok') => 20.0,
            ],
            self::sorted(self::scrape($server, 'roxy_calls_total')),
        );
    }

    public function testTheHistogramIsCumulativeAndEndsAtTheCount(): void
    {
        $server = self::start();
        $client = new Client($server, Era::Stateless);

        // Each takes half a millisecond or more.
        array_map(static fn() => $client->call('record', ['label' => 'timed'])->result(), range(1, 10));

        $labels = '{method="tools/call",name="record"';
        $buckets = self::scrape($server, "roxy_call_duration_seconds_bucket{$labels}");
        self::assertSame(
            ["roxy_call_duration_seconds_bucket{$labels},le=\"+Inf\"}" => 10.0],
            array_slice($buckets, -1),
        );
        $ascending = array_values($buckets);
        sort($ascending);
        self::assertSame($ascending, array_values($buckets));
        self::assertSame([10.0], array_values(self::scrape($server, "roxy_call_duration_seconds_count{$labels}")));
        self::assertGreaterThanOrEqual(
            0.005,
            array_sum(self::scrape($server, "roxy_call_duration_seconds_sum{$labels}")),
        );
    }

    public function testCountsOutliveWorkersAndIncludeTheCallThatKilledOne(): void
    {
        $server = self::start();
        $client = new Client($server, Era::Stateless);
        $client->call('who_am_i')->result();

        $client->call('exit')->reply();
        $workers = Proc::children($server->processes[0]->pid);
        posix_kill($server->processes[0]->pid, SIGHUP);
        Proc::awaitEnd($workers);
        $client->call('who_am_i')->result();

        $counts = self::scrape($server, 'roxy_calls_total');
        self::assertSame(2.0, $counts['roxy_calls_total{method="tools/call",name="who_am_i",outcome="ok"}']);
        self::assertCount(1, preg_grep('/outcome="failed"/', array_keys($counts)));
    }

    public function testNamesThatAClientChoosesMakeNoNewSeries(): void
    {
        $server = self::start(['tokens' => [self::TOKEN => 'owner']]);

        foreach ([self::TOKEN, 'wrong'] as $token) {
            $client = (new Bearer($server, $token))->client();
            foreach (['chosen-1', 'chosen-2'] as $name) {
                $client->call($name)->reply();
                $client->request("app/{$name}")->reply();
                $client->request('resources/read', ['uri' => "note://{$name}"])->reply();
            }
        }

        $series = implode("\n", array_keys(self::scrape($server, 'roxy_')));
        self::assertStringContainsString('outcome="unauthenticated"', $series);
        self::assertStringContainsString('method="resources/read"', $series);
        self::assertStringNotContainsString('chosen', $series);
    }

    public function testTheyAreOffByDefaultAndNeverShareAnAddressWithMcp(): void
    {
        $server = self::start();

        self::assertSame(404, (new HttpExchange($server->address, 'GET', [], '', '/metrics'))->status());
        self::assertSame(404, (new HttpExchange(self::address($server), 'POST', [], '{}'))->status());
        self::assertStringNotContainsString('metrics', Door::Listen->start()->app->log());
    }

    private static function start(array $options = []): WebServer
    {
        return Door::Listen->open(Door::Listen->app($options), ['metrics' => '127.0.0.1:0']);
    }

    private static function address(WebServer $server): string
    {
        $server->app->awaitLog('/metrics');
        preg_match('~^roxy: metrics on http://(\S+)/metrics$~m', $server->app->log(), $match);

        return $match[1];
    }

    /** @return array<string, float> The samples whose name and labels start with $prefix. */
    private static function scrape(WebServer $server, string $prefix): array
    {
        $response = new HttpExchange(self::address($server), 'GET', [], '', '/metrics');
        self::assertStringStartsWith('text/plain; version=0.0.4', $response->header('content-type'));
        $text = $response->body();
        self::assertStringContainsString("# TYPE roxy_calls_total counter\n", $text);
        self::assertStringContainsString("# TYPE roxy_call_duration_seconds histogram\n", $text);
        preg_match_all('/^(' . preg_quote($prefix, '/') . '.*) (\S+)$/m', $text, $samples);

        return array_map(floatval(...), array_combine($samples[1], $samples[2]));
    }

    private static function sorted(array $samples): array
    {
        ksort($samples);

        return $samples;
    }
}
