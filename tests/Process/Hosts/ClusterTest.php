<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Hosts;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\FastCgi;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use Petstack\Roxy\Tests\Process\Support\Wait;
use PHPUnit\Framework\TestCase;

/** With `store`, any host answers any request. Each request here goes to another host than the one before. */
final class ClusterTest extends TestCase
{
    private const ADA = ['action' => 'accept', 'content' => ['name' => 'Ada']];

    public static function kinds(): array
    {
        return Table::of(FastCgi::fpm() === null ? ['listen'] : ['listen', 'fastCgi']);
    }

    /** @dataProvider kinds */
    public function testEverythingWorksAcrossHosts(string $kind): void
    {
        $cluster = new Cluster($kind);
        $client = new Client($cluster->balancer, Era::Stateless);
        $calls = array_map(static fn(): Call => $client->call('scarce'), range(1, 8));
        $statuses = array_map(static fn(Call $call): int => $call->inbox->status(), $calls);

        self::assertEqualsCanonicalizing([200, 200, 200, 200, 200, 429, 429, 429], $statuses);
        self::assertCount(
            2,
            array_unique(array_map(static fn(Call $call): string => $call->inbox->header('x-host'), $calls)),
        );
        self::assertServes($cluster);
        self::assertStringNotContainsString('a private argument', $cluster->redis->written());
    }

    public function testWhenAHostIsKilledTheOtherTakesOverUntilItIsBack(): void
    {
        $cluster = new Cluster('listen');
        [$doomed, $tasks] = [$cluster->hosts[0], new Tasks($cluster->balancer)];
        $direct = new Tasks($doomed);
        $ids = array_map(static fn(string $tool): string => $direct->start($tool, [
            'label' => $tool,
        ]), ['task_hold', 'retried_hold', 'task_record']);
        Wait::until('two run', static fn(): bool => count(Runs::of($doomed->app)) === 2);
        $asked = $direct->client->call('greet')->result();
        $changes = $direct->client->listen('note://a');

        $cluster->kill(0);
        $cluster->openGates();
        self::assertNull($changes->next());
        $answer = ['requestState' => $asked['requestState'], 'inputResponses' => ['who' => self::ADA]];
        self::assertSame('Hello, Ada', $tasks->client->call('greet', params: $answer)->text());
        self::assertSame('task_record', $tasks->text($ids[2]));
        Wait::until(
            'both are found out',
            static fn(): bool => !in_array(
                'working',
                [
                    $tasks->send('get', $ids[0])['status'],
                    $tasks->send('get', $ids[1])['status'],
                ],
                true,
            ),
        );
        self::assertSame('failed', $tasks->send('get', $ids[0])['status']);
        self::assertSame('through', $tasks->text($ids[1]));

        $cluster->restart(0);
        self::assertSame('through', $direct->text($ids[1]));
        self::assertServes($cluster);
    }

    /** @dataProvider kinds */
    public function testWhenRedisIsKilledOrdinaryCallsGoOnAndTheRestResumesByItself(string $kind): void
    {
        $cluster = new Cluster($kind);
        [$tasks, $old] = [new Tasks($cluster->balancer), new Client($cluster->balancer, Era::Handshake)];
        $running = (new Tasks($cluster->hosts[0]))->start('task_hold', ['label' => 'held']);
        Wait::until('it runs', static fn(): bool => Runs::of($cluster->hosts[0]->app) !== []);
        $changes = $tasks->client->listen('note://a');
        $waiting = $old->call('greet');
        $question = $waiting->next();

        $cluster->redis->kill();
        $cluster->openGates();
        self::assertSame('complete', $changes->next()['result']['resultType']);
        self::assertSame($question['id'], $waiting->next()['params']['requestId']);
        self::assertStringContainsString('store became unavailable', $waiting->result()['content'][0]['text']);
        foreach ([$tasks->client, $old] as $client) {
            self::assertSame('fine', $client->call('echo', ['text' => 'fine'])->text());
            self::assertSame('fine', $client->call('echo', ['text' => 'fine'])->text());
        }
        foreach ([
            $tasks->client->call('scarce'),
            $tasks->client->call('task_echo'),
            $tasks->client->request('tasks/get', ['taskId' => $running]),
            $tasks->client->request('subscriptions/listen', ['notifications' => ['toolsListChanged' => true]]),
        ] as $call) {
            self::assertSame([503, '1'], [$call->inbox->status(), $call->inbox->header('retry-after')]);
            self::assertStringStartsWith("The server's store is unavailable", $call->reply()['error']['message']);
        }
        $cluster->hosts[0]->app->awaitLog(
            "result is waiting for the store: Redis at 127.0.0.1:{$cluster->redis->port}",
        );

        $cluster->redis->start();
        self::assertSame('through', $tasks->text($running));
        self::assertSame('granted', $tasks->client->call('scarce')->text());
        self::assertServes($cluster);
    }

    public function testAStdioServerStartsWithoutRedisAndHearsOfChangesOnceItIsBack(): void
    {
        $cluster = new Cluster('listen');
        $cluster->redis->kill();
        $app = App::fixture('run', ['store' => $cluster->redis->url(), 'subscriptions' => true]);
        $client = new Client(new StdioServer($app), Era::Stateless);
        $changes = $client->listen('note://a');
        self::assertSame('fine', $client->call('echo', ['text' => 'fine'])->text());

        $cluster->redis->start();
        $cluster->hosts[1]->app->announce('note://a');
        self::assertSame('note://a', $changes->next()['params']['uri']);
    }

    /** An elicitation and a subscription in each era, and a task that asks. */
    private static function assertServes(Cluster $cluster): void
    {
        foreach (Era::cases() as $era) {
            $client = new Client($cluster->balancer, $era);
            $reply = $client->converse('two_rounds', ['elicitation/create' => self::ADA]);
            self::assertSame('Ada and Ada', $reply['result']['content'][0]['text']);

            $changes = $client->listen('note://a');
            foreach ($cluster->hosts as $host) {
                $host->app->announce('note://a');
                self::assertSame('note://a', $changes->next()['params']['uri']);
            }
            $changes->close();
        }

        $tasks = new Tasks($cluster->balancer);
        $id = $tasks->start('task_greet', ['note' => 'a private argument']);
        $key = array_key_first($tasks->await($id)['inputRequests']);
        $tasks->send('update', $id, ['inputResponses' => [$key => self::ADA]]);
        self::assertSame('Hello, Ada', $tasks->text($id));
    }
}
