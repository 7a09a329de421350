<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use PHPUnit\Framework\TestCase;

/** State sealed by one process opens in the others of the same application, and nowhere else. */
final class SealedStateTest extends TestCase
{
    private const ANSWER = ['who' => ['action' => 'accept', 'content' => ['name' => 'Ada']]];

    public function testWorkersThatRaceToMakeTheKeyAgreeOnIt(): void
    {
        $server = EntryPoint::FastCgi->start();
        $client = new Client($server, Era::Stateless);
        $asks = array_map(static fn(): Call => $client->call('greet'), range(1, end: 20));
        // A process that has sealed nothing stands for whichever worker gets the answer.
        $other = new Client(new StdioServer($server->app), Era::Stateless);

        foreach ($asks as $place => $ask) {
            $state = $ask->result()['requestState'];
            self::assertSame('Hello, Ada', self::answer([$client, $other][$place % 2], $state)->text());
        }
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::pools */
    public function testOfWorkersThatRaceToTakeOneAnswerOneRunsTheHandler(EntryPoint $entry): void
    {
        $client = new Client($entry->start(), Era::Stateless);
        $state = $client->call('greet')->result()['requestState'];
        $answers = array_map(static fn(): Call => self::answer($client, $state), range(1, end: 20));

        self::assertCount(1, array_column(array_map(
            static fn(Call $call): array => $call->reply(),
            $answers,
        ), 'result'));
    }

    public function testAnotherHostRefusesItAndAsksForASecret(): void
    {
        $error = self::answerOnAnotherHost([])->reply()['error'];

        self::assertSame(-32602, $error['code']);
        self::assertStringContainsString('secret', $error['message']);
    }

    public function testASharedSecretCarriesItToAnotherHost(): void
    {
        self::assertSame('Hello, Ada', self::answerOnAnotherHost(['secret' => bin2hex(random_bytes(16))])->text());
    }

    /** Each start has a temporary folder of its own, as each host has. */
    private static function answerOnAnotherHost(array $options): Call
    {
        $client = static fn(): Client => new Client(EntryPoint::Stdio->start($options), Era::Stateless);

        return self::answer($client(), $client()->call('greet')->result()['requestState']);
    }

    private static function answer(Client $client, string $state): Call
    {
        return $client->call('greet', params: ['requestState' => $state, 'inputResponses' => self::ANSWER]);
    }
}
