<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Http;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\Wait;
use PHPUnit\Framework\TestCase;

/** Too many requests, and clients that are slow to send or to read. */
final class OverloadTest extends TestCase
{
    /** Steps of 64 KiB: far more than the kernel's socket buffers take. */
    private const FLOOD = 1000;

    public function testPastMaxInFlightARequestGets503AndThoseAdmittedAreServed(): void
    {
        $listener = new Listener(['workers' => 1, 'maxInFlight' => 3]);
        $client = $listener->client();
        [$held] = Runs::hold($listener->app, $client);
        $calls = array_map(
            static fn(int $number): Call => $client->call('record', ['label' => "call{$number}"]),
            range(1, end: 5),
        );
        // The front has seen them all once it has refused those for which there is no room.
        $answered = static fn(): array => array_filter($calls, static fn(Call $call): bool => $call->inbox->hasBegun());
        Wait::until('three are refused', static fn(): bool => count($answered()) >= 3);
        $refused = $answered();

        $listener->app->workspace->write('gate', '');

        self::assertCount(3, $refused);
        foreach ($refused as $call) {
            self::assertSame(503, $call->inbox->status());
            self::assertGreaterThan(0, (int) $call->inbox->header('retry-after'));
            self::assertStringContainsString('maxInFlight', $call->reply()['error']['message']);
        }
        self::assertSame('through', $held->text());
        $served = array_map(static fn(Call $call): string => $call->text(), array_diff_key($calls, $refused));
        self::assertEqualsCanonicalizing(['held', ...$served], array_keys(Runs::of($listener->app)));
        self::assertSame('again', $client->call('echo', ['text' => 'again'])->text());
    }

    public function testSlowHeadersAreCutOffAndASlowBodyGets408(): void
    {
        $listener = new Listener(['readTimeout' => 0.3]);
        $request = Http::request('POST /mcp HTTP/1.1', $listener->server->address, body: '{}');
        $slowHeaders = $listener->connect()->write(substr($request, offset: 0, length: 30));
        $slowBody = $listener->connect()->write(substr($request, offset: 0, length: -1));

        self::assertMatchesRegularExpression('~^(HTTP/1.1 408|$)~', $slowHeaders->rest());
        self::assertStringStartsWith('HTTP/1.1 408', $slowBody->rest());
    }

    public function testAnUnusedConnectionIsClosedButNotARunningCallOrASubscription(): void
    {
        $listener = new Listener(['idleTimeout' => 0.4, 'readTimeout' => 0.4], ['subscriptions' => true]);
        $changes = $listener->client()->listen('note://a');
        [$held] = Runs::hold($listener->app, $listener->client());
        $unused = $listener->connect();
        (new Client($unused, Era::Stateless))
            ->call('pid')
            ->text();

        // This one has been quiet for the shortest time of the three.
        self::assertSame('', $unused->rest());

        $listener->app->workspace->write('gate', '');
        self::assertSame('through', $held->text());
        $listener->app->announce('note://a');
        self::assertSame('notifications/resources/updated', $changes->next()['method']);
    }

    public function testReadTimeoutDoesNotCloseAConnectionBetweenRequests(): void
    {
        $listener = new Listener(['readTimeout' => 0.3]);
        [$client] = $listener->pool(1);
        $client->call('pid')->text();

        // Its closing shows that readTimeout has passed.
        $listener->connect()->write('POST /mcp')->rest();

        self::assertSame('kept', $client->call('echo', ['text' => 'kept'])->text());
    }

    public function testASlowReaderPausesItsHandlerAndLosesNothing(): void
    {
        $listener = new Listener();
        $call = self::flood($listener);

        self::assertLessThan(self::FLOOD / 2, self::stepsOnceStalled($listener));
        self::assertSame('served', $listener->client()->call('echo', ['text' => 'served'])->text());
        for ($step = 1; $step <= self::FLOOD; $step++) {
            self::assertSame($step, (int) $call->next()['params']['progress']);
        }
        self::assertSame('flooded', $call->text());
    }

    public function testAReaderThatHasStalledIsClosedAndItsWorkerFreed(): void
    {
        $listener = new Listener(['workers' => 1, 'idleTimeout' => 0.5]);
        $call = self::flood($listener);
        $call->inbox->status();

        self::assertSame('freed', $listener->client()->call('echo', ['text' => 'freed'])->text());
        self::assertStringNotContainsString('flooded', substr($call->inbox->body(), offset: -500));
    }

    private static function flood(Listener $listener): Call
    {
        return $listener->client()->call('flood', ['steps' => self::FLOOD], ['_meta' => ['progressToken' => 1]]);
    }

    private static function stepsOnceStalled(Listener $listener): int
    {
        $steps = 0;
        Wait::until('the handler stalls', static function () use ($listener, &$steps): bool {
            usleep(150_000);
            [$before, $steps] = [$steps, count($listener->app->workspace->lines('steps'))];

            return $steps > 0 && $steps === $before;
        });

        return $steps;
    }
}
