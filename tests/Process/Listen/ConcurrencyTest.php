<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Listen;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Connection;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Http;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Proc;
use PHPUnit\Framework\TestCase;

/** Only a running handler holds a worker. */
final class ConcurrencyTest extends TestCase
{
    private const STREAMS = 10_000;

    public function testASlowHandlerDelaysNoOtherCallOfTheSamePool(): void
    {
        $listener = new Listener();
        $pool = $listener->pool(16);
        $echoAll = static fn(array $clients): array => array_map(
            static fn(Client $client): Call => $client->call('echo', ['text' => 'quick']),
            $clients,
        );
        $texts = static fn(array $calls): array => array_map(static fn(Call $call): string => $call->text(), $calls);
        // A server that has seen only quick calls is the likeliest to queue one behind another.
        for ($round = 0; $round < 20; $round++) {
            $texts($echoAll($pool));
        }

        $before = $echoAll(array_slice($pool, offset: 1, length: 7));
        $slow = array_shift($pool)->call('hold', ['label' => 'slow']);
        $after = $echoAll(array_slice($pool, offset: 7));

        // The slow handler cannot end before all of these have been answered.
        self::assertSame(array_fill(0, count: 15, value: 'quick'), $texts([...$before, ...$after]));
        for ($round = 0; $round < 20; $round++) {
            self::assertSame(array_fill(0, count: 15, value: 'quick'), $texts($echoAll($pool)));
        }
        $listener->app->workspace->write('gate', '');
        self::assertSame('through', $slow->text());
    }

    public function testIdleConnectionsSubscriptionsAndWaitingAsksHoldNoWorker(): void
    {
        $listener = new Listener(['workers' => 1, 'maxInFlight' => 2], ['subscriptions' => true]);
        $_silent = $listener->connect();
        $_halfSent = $listener
            ->connect()
            ->write(substr(Http::request('POST /mcp HTTP/1.1', 'localhost', body: '{}'), offset: 0, length: -1));
        $streams = array_map(static fn(Era $era): object => $listener->client($era)->listen('note://a'), Era::cases());
        $asker = $listener->client(Era::Handshake);
        $asks = [];
        foreach (['Ada', 'Grace', 'Edsger'] as $name) {
            $call = $asker->call('greet');
            $asks[$name] = [$call, $call->next()['id']];
        }

        self::assertSame('touched', $listener->client()->call('touch', ['uri' => 'note://a'])->text());

        foreach ($streams as $stream) {
            self::assertSame('notifications/resources/updated', $stream->next()['method']);
        }
        foreach ($asks as $name => [$call, $id]) {
            $asker->deliver(['id' => $id, 'result' => ['action' => 'accept', 'content' => ['name' => $name]]]);
            self::assertSame("Hello, {$name}", $call->text());
        }
    }

    public function testTenThousandIdleStreamsFitIn200MegabytesAndAllHearAChange(): void
    {
        $mostFiles = posix_getrlimit()['hard openfiles'];
        if ($mostFiles < (self::STREAMS + 500)) {
            self::markTestSkipped('The limit on open files is too low.');
        }
        posix_setrlimit(POSIX_RLIMIT_NOFILE, $mostFiles, $mostFiles);
        $listener = new Listener(options: ['subscriptions' => true]);
        $message = Era::Stateless->request(1, 'subscriptions/listen', [
            'notifications' => ['resourceSubscriptions' => ['note://a']],
        ]);
        $open = static fn(): Connection => $listener->connect()->send(
            Json::encode($message),
            Era::Stateless->headers($message),
        );
        $reaching = static fn(
            string $text,
            array $streams,
        ): array => array_filter($streams, static fn(Connection $stream): bool => $stream->reaches($text));
        $streams = [];
        for ($opened = 0; $opened < self::STREAMS; $opened += 100) {
            array_push($streams, ...$reaching('acknowledged', array_map($open, range(1, end: 100))));
        }

        $listener->app->announce('note://a');

        $heard = count($reaching('notifications/resources/updated', $streams));
        $kibibytes = array_sum(array_map(static fn(int $pid): int => Proc::statistic($pid, 'VmRSS'), [
            $listener->front->pid,
            ...$listener->workers(),
        ]));
        // A failure would keep the sockets open, and break select() in every later test.
        unset($streams);
        self::assertSame(self::STREAMS, $heard);
        self::assertLessThan(200_000_000, $kibibytes * 1024);
    }
}
