<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Slow;

use Petstack\Roxy\Tests\Hardening\Support\CappedTestCase;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Connection;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Http;
use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** The stated limits of servers that run as processes, just below and far above. */
final class ListenLimitTest extends CappedTestCase
{
    private const PING = '{"jsonrpc":"2.0","id":7,"method":"ping"}';

    public function testAnEndlessLineOnStdio(): void
    {
        $server = EntryPoint::Stdio->start();
        self::assertSame([], $server->send(str_pad(self::PING, 16 << 20))->next()['result']);

        $server->process->write(self::PING);
        for ($mebibytes = 0; $mebibytes < 1500; $mebibytes++) {
            $server->process->write(str_repeat(' ', 1 << 20));
        }

        self::assertMentions($server->send('')->next()['error']['message'], 'maxMessageBytes');
        self::assertSame([], $server->send(self::PING)->next()['result']);
    }

    public function testABody(): void
    {
        $listener = new Listener();

        self::assertSame(200, $listener->server->send(str_pad(self::PING, 16 << 20))->status());
        self::assertMentions(
            $listener
                ->connect()
                ->send(str_pad(self::PING, 17 << 20), ['Content-Length' => (string) (1 << 40)])
                ->next()['error']['message'],
            'maxMessageBytes',
        );
    }

    public function testHeaders(): void
    {
        $listener = new Listener();
        $status = static fn(int $bytes): int => $listener
            ->server
            ->send(self::PING, ['X-Padding' => str_repeat('x', $bytes)])
            ->status();

        self::assertSame([200, 431, 200], [$status(60 << 10), $status(1 << 20), $status(0)]);
    }

    public function testBodiesHeldAtOnce(): void
    {
        $listener = new Listener();
        $request = Http::request('POST /mcp HTTP/1.1', $listener->server->address, body: str_pad(self::PING, 8 << 20));
        $begin = static fn(): Connection => $listener->connect()->write(substr($request, 0, -1));
        $status = static fn(int $bytes): int => $listener->server->send(str_pad(self::PING, $bytes))->status();

        $held = array_map($begin, range(1, 31));
        self::assertSame(200, $status(1 << 20));

        // Writing to a connection that has been refused raises a notice.
        set_error_handler(static fn(): bool => true, E_NOTICE);
        Wait::until('a body past the limit is refused', static fn(): bool => $status(15 << 20) === 503);

        $held = [...$held, ...array_map($begin, range(1, 200))];
        restore_error_handler();
        self::assertSame(200, $status(60 << 10));
        self::assertLessThan(512 << 10, $listener->front->statistic('VmHWM'));

        $held = [];
        Wait::until('there is room again', static fn(): bool => $status(100 << 10) === 200);
    }

    public function testSeriesOfMetrics(): void
    {
        $app = new App(__DIR__ . '/fixtures/many-tools.php');
        $server = WebServer::listen($app, ['metrics' => '127.0.0.1:0']);
        $client = new Client(new Connection($server->address), Era::Stateless);
        $app->awaitLog('/metrics');
        preg_match('~metrics on http://(\S+)/metrics~', $app->log(), $match);
        $namesAfter = static function (int $calls) use ($client, $match): int {
            array_map(static fn(int $number): string => $client->call("tool{$number}")->text(), range(1, $calls));

            return preg_match_all(
                '/^roxy_calls_total.*name="tool/m',
                (new HttpExchange($match[1], 'GET', [], '', '/metrics'))->body(),
            );
        };

        self::assertSame([4000, 4096], [$namesAfter(4000), $namesAfter(40_000)]);
    }

    public function testEventsThatASubscriberDoesNotRead(): void
    {
        $listener = new Listener(options: ['subscriptions' => true]);
        $uri = 'note://' . str_repeat('x', 1000);
        $client = new Client($listener->connect(), Era::Stateless);
        $subscriber = $listener->client()->listen($uri);
        $announce = static fn(int $count): array => array_map(
            static fn(): string => $client->call('touch', ['uri' => $uri])->text(),
            range(1, $count),
        );

        foreach ($announce(4000) as $_) {
            self::assertSame($uri, $subscriber->next()['params']['uri']);
        }
        $announce(50_000);

        self::assertLessThan(50_000, substr_count($subscriber->body(), $uri));
    }
}
