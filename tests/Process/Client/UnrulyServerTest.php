<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Exception\ProtocolException;
use Petstack\Roxy\Exception\ServerException;
use Petstack\Roxy\Exception\TimeoutException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Support\RecordingLogger;

final class UnrulyServerTest extends ClientTestCase
{
    /**
     * @testWith [""]
     *           ["banner"]
     *           ["strict"]
     *           ["answers-all"]
     */
    public function testItFallsBackToTheHandshake(string $quirk): void
    {
        $client = self::unruly($quirk);

        self::assertSame('2025-06-18', $client->info()['protocolVersion']);
        self::assertSame([], $client->listPrompts());
        self::assertSameJson('{"jsonrpc":"2.0","id":"p","result":{}}', $client->callTool('ping_first')->text);
    }

    public function testAPinnedRevisionIsNotGivenUp(): void
    {
        self::assertThrows(
            ProtocolException::class,
            self::unruly(protocolVersion: '2025-11-25')->info(...),
            'offers 2025-06-18',
        );
        self::assertThrows(ServerException::class, self::unruly(protocolVersion: '2026-07-28')->info(...), 'not found');
    }

    public function testACommandThatCannotStartIsNamedWithoutItsArguments(): void
    {
        $client = new Client(["{$this->scratch}/missing; true", '--key=private']);

        $failure = self::assertThrows(ConnectionException::class, $client->info(...), 'missing; true', 'No such file');

        self::assertStringNotContainsString('private', $failure->getMessage());
    }

    public function testAServerThatDiesAtItsStartGivesItsStatusAndItsWords(): void
    {
        $failure = self::assertThrows(
            ConnectionException::class,
            self::unruly('dies')->info(...),
            'status 7',
            'unruly is up',
        );

        self::assertSame("unruly is up\n", $failure->getStderr());
    }

    public function testAServerThatNeverAnswersTimesOutAndIsEnded(): void
    {
        $before = Proc::children(getmypid());

        self::assertThrows(TimeoutException::class, self::unruly('mute', timeout: 0.2)->info(...), '0.2 seconds');

        self::assertSame($before, Proc::children(getmypid()));
    }

    public static function fatalFaults(): array
    {
        return [
            'exit' => ['exit', ConnectionException::class, ['exited with status 3', 'the last words']],
            'a signal' => ['crash', ConnectionException::class, ['killed by signal 9', 'unruly is up']],
            'half a message' => ['half', ConnectionException::class, ['exited with status 4']],
            'lines of text' => ['babble', ProtocolException::class, ["'not a message'", 'unruly is up']],
            'one endless line' => ['endless_line', ProtocolException::class, ['16777216', 'maxMessageBytes']],
            'broken JSON' => ['corrupt', ProtocolException::class, ['not MCP', '"result":{']],
        ];
    }

    /** @dataProvider fatalFaults */
    public function testAFatalFaultEndsTheServerAndTheNextCallStartsAnother(
        string $tool,
        string $class,
        array $words,
    ): void {
        $client = self::unruly();
        $pid = (int) $client->callTool('pid')->text;

        $failure = self::assertThrows($class, static fn() => $client->callTool($tool), ...$words);

        self::assertLessThanOrEqual(4096, strlen($failure->getStderr()));
        self::assertDirectoryDoesNotExist("/proc/{$pid}");
        self::assertNotSame($pid, (int) $client->callTool('pid')->text);
    }

    /**
     * @testWith ["scalar", "for an object"]
     *           ["bad_content", "list of blocks"]
     *           ["deep", "too deeply nested"]
     *           ["circles", "32 rounds"]
     *           ["script_url", "not a web address"]
     */
    public function testAMalformedResultFailsOnlyItsCall(string $tool, string $words): void
    {
        $client = self::unruly(roots: static fn(): array => [], elicitUrl: static fn() => self::fail('It was shown.'));
        $pid = $client->callTool('pid')->text;

        self::assertThrows(ProtocolException::class, static fn() => $client->callTool($tool), $words);

        self::assertSame($pid, $client->callTool('pid')->text);
    }

    public function testAQuestionThatWasNotInvitedIsRefused(): void
    {
        self::assertThrows(ProtocolException::class, static fn() => self::unruly()->callTool('circles'), 'roots/list');
    }

    /**
     * @testWith ["ignore"]
     *           ["chatter"]
     */
    public function testAHungOrChatteringServerTimesOutWithItsStandardError(string $tool): void
    {
        $client = self::unruly(log: static fn() => null);
        $client->info();

        self::assertThrows(
            TimeoutException::class,
            static fn() => $client->callTool($tool, timeout: 0.1),
            'unruly is up',
        );
    }

    public function testADeathAmongSeveralCallsKeepsTheResultsBeforeIt(): void
    {
        $results = self::unruly()->callTools([['pid'], ['exit'], ['pid'], ['pid']], concurrency: 3);

        self::assertSame([false, true, true, true], array_column($results, 'isError'));
        self::assertSame(
            array_fill(0, 3, 'The server exited with status 3.'),
            array_column(array_slice($results, 1), 'text'),
        );
    }

    public function testAnErrorKeepsItsCodeAndItsData(): void
    {
        $refusal = self::assertThrows(ServerException::class, static fn() => self::unruly()->callTool('refuse'));

        self::assertSame(['Not today.', -32001, ['retryAfter' => 5]], [
            $refusal->getMessage(),
            $refusal->getCode(),
            $refusal->getData(),
        ]);
    }

    public function testARefusalWithNoIdFailsTheOneOpenRequest(): void
    {
        self::assertThrows(ServerException::class, static fn() => self::unruly()->callTool('unread'), 'Unreadable.');
    }

    public function testTheDeepestDefinitionFitsOnAFibersStack(): void
    {
        $tools = '[' . str_repeat('{"a":', times: 505) . '{}' . str_repeat('}', times: 505) . ']';
        $fiber = new \Fiber(self::unruly(env: ['TOOLS' => $tools])->listTools(...));

        $fiber->start();

        self::assertSame($tools, json_encode($fiber->getReturn()));
    }

    public function testAListThatNeverEndsIsGivenUp(): void
    {
        self::assertThrows(ProtocolException::class, self::unruly()->listTools(...), 'repeats a cursor');
        self::assertThrows(
            ProtocolException::class,
            self::unruly('many-pages', maxMessageBytes: 2000)->listTools(...),
            'all its pages',
        );
    }

    public function testAToolThatLetsAFailureEscapeShowsItsCallerNothingOfIt(): void
    {
        $server = $this->server(logger: new RecordingLogger());
        $server->tool(
            'relay',
            'Calls on',
            ['type' => 'object'],
            static fn(): string => self::unruly()->callTool('exit')->text,
        );

        $reply = $server->handleRaw('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"relay"}}');

        self::assertSame(-32603, Json::decode($reply)['error']['code']);
        self::assertStringNotContainsString('last words', $reply);
    }
}
