<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\AuthorizationException;
use Petstack\Roxy\Exception\ProtocolException;
use Petstack\Roxy\Exception\ServerException;
use Petstack\Roxy\Exception\TimeoutException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Wait;

/** Against roxy's own server. */
final class RequestTest extends ClientTestCase
{
    public static function everyConnection(): array
    {
        return Table::of([EntryPoint::Stdio, EntryPoint::Listen, EntryPoint::FastCgi], Era::cases());
    }

    /** @dataProvider everyConnection */
    public function testItListsCallsReadsAndCompletes(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);

        self::assertSame(['fixture', $era->value], [$client->info()['name'], $client->info()['protocolVersion']]);
        $names = array_column($client->listTools(), 'name');
        self::assertGreaterThan(3 * self::SERVER_OPTIONS['pageSize'], count($names));
        self::assertSame(array_unique($names), $names);
        self::assertContains('route', $names);
        self::assertSame(['file:///logo.png'], array_column($client->listResources(), 'uri'));
        self::assertEqualsCanonicalizing(['note', 'color'], array_column($client->listResourceTemplates(), 'name'));
        self::assertSame(['review'], array_column($client->listPrompts(), 'name'));

        self::assertSame("é\n\"😀", $client->callTool('echo', ['text' => "é\n\"😀"])->text);
        self::assertSame('The text of note://a', $client->readResource('note://a')[0]['text']);
        self::assertSame("\x89PNG", base64_decode($client->readResource('file:///logo.png')[0]['blob'], strict: true));
        self::assertSame(
            [['role' => 'user', 'content' => ['type' => 'text', 'text' => 'Review 12 lines']]],
            $client->getPrompt('review', ['lines' => 12]),
        );
        self::assertSame(['10', '100'], $client->complete('review', 'lines', '1'));
        self::assertSame(['green', 'grey'], $client->complete('color://{name}', 'name', 'gr'));
    }

    /** @dataProvider everyConnection */
    public function testAToolCanCallAnotherServerAndPassOnItsProgress(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);
        $open = fn(): string => $this->app->workspace->write('gate', '');

        $result = $client->callTool('relay', ['command' => Php::command([], $this->app->script)], $open);

        self::assertSame('through', $result->text);
        self::assertFileExists("{$this->app->workspace->path}/gate");
    }

    /** @dataProvider transports */
    public function testItChoosesTheNewestRevision(EntryPoint $entryPoint): void
    {
        self::assertSame('2026-07-28', $this->connect($entryPoint)->info()['protocolVersion']);
    }

    /**
     * @testWith ["2024-11-05"]
     *           ["2025-03-26"]
     *           ["2025-06-18"]
     */
    public function testItCanBePinnedToAnOlderRevision(string $revision): void
    {
        $client = $this->connect(EntryPoint::Stdio, protocolVersion: $revision);

        self::assertSame($revision, $client->info()['protocolVersion']);
    }

    /** @dataProvider connections */
    public function testValuesKeepTheirOrderAndTheirTypes(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);
        $arguments = [
            'z' => PHP_INT_MAX,
            'a' => ['y' => 0.1, 'b' => [null, true, '7']],
            'm' => str_repeat('é', 500_000),
        ];

        self::assertSame($arguments, $client->callTool('mirror', $arguments)->structured['arguments']);
        self::assertSame(
            $arguments,
            $client->callTool('mirror', $arguments, static fn() => null)->structured['arguments'],
        );
    }

    public function testASchemaCanBePassedOnAsItCame(): void
    {
        $tools = array_column($this->connect(EntryPoint::Stdio)->listTools(), 'inputSchema', 'name');

        self::assertSame('{"type":"object","properties":{}}', json_encode($tools['mirror']));
        self::assertSame('string', $tools['echo']['properties']['text']['type']);
    }

    public function testAResultHasItsTextItsBlocksAndItsMeta(): void
    {
        $result = $this->connect(EntryPoint::Stdio)->callTool('blocks');

        self::assertSame("one\ntwo", $result->text);
        self::assertSame(['text', 'resource_link', 'text'], array_column($result->content, 'type'));
        self::assertSame([2, false, null], [$result->meta['example/cost'], $result->isError, $result->structured]);
    }

    /** @dataProvider connections */
    public function testAFailingToolIsAResultAndARefusedRequestAnException(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);

        $result = $client->callTool('refuse');
        self::assertSame([true, 'Out of stock.', null], [$result->isError, $result->text, $result->exception]);
        $refusal = self::assertThrows(ServerException::class, static fn() => $client->callTool('nothing'), 'nothing');
        self::assertSame(-32602, $refusal->getCode());
        self::assertSame('still here', $client->callTool('echo', ['text' => 'still here'])->text);
    }

    /** @dataProvider connections */
    public function testItSendsAnyRequestWithItsOwnMeta(EntryPoint $entryPoint, Era $era): void
    {
        $result = $this->connect($entryPoint, $era)->request('shop/meta', [
            'n' => 1,
            '_meta' => ['traceparent' => 't'],
        ]);

        self::assertSame([1, 't'], [$result['n'], $result['trace']]);
    }

    public function testItLearnsWhichArgumentsGoInHeadersFromARefusal(): void
    {
        $client = $this->connect(EntryPoint::Listen);

        foreach (['eu-west', " Zürich\n", '=?base64?eA==?='] as $region) {
            self::assertSame($region, $client->callTool('route', ['region' => $region])->text);
        }
    }

    public function testItLearnsThemForAToolThatIsLeftToASearch(): void
    {
        $client = new Client("{$this->web(toolSearch: true)}/mcp");

        self::assertSame(['search_tools', 'call_tool'], array_column($client->listTools(), 'name'));
        self::assertSame('eu', $client->callTool('route', ['region' => 'eu'])->text);
    }

    /** @dataProvider transports */
    public function testARefusedCallerGetsTheSameExceptionEverywhere(EntryPoint $entryPoint): void
    {
        $client = $this->connect($entryPoint);

        $refusal = self::assertThrows(AuthorizationException::class, static fn() => $client->callTool('guarded'));

        self::assertContains($refusal->getCode(), [401, 403]);
    }

    public function testItIntroducesItselfAndDeclaresOnlyWhatItCanAnswer(): void
    {
        $client = $this->connect(EntryPoint::Stdio, name: 'agent', version: '2.1', roots: static fn(): array => []);
        $seen = $client->callTool('describe')->structured;

        self::assertSame(['name' => 'agent', 'version' => '2.1'], $seen['info']);
        self::assertEqualsCanonicalizing(['extensions', 'roots'], $seen['capabilities']);
    }

    public function testACommandGetsItsFolderAndOnlyTheVariablesThatItIsGiven(): void
    {
        putenv('APP_KEY=private');
        try {
            $client = $this->connect(EntryPoint::Stdio, env: ['GIVEN' => 'a b; $HOME'], cwd: $this->scratch);
            $seen = $client->callTool('describe')->structured;
        } finally {
            putenv('APP_KEY');
        }

        self::assertSame(realpath($this->scratch), $seen['directory']);
        self::assertSame(['a b; $HOME', getenv('PATH')], [$seen['environment']['GIVEN'], $seen['environment']['PATH']]);
        self::assertArrayNotHasKey('APP_KEY', $seen['environment']);
    }

    /** @dataProvider connections */
    public function testSeveralCallsKeepTheirKeysAndFailApart(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era, elicit: static fn(): array => ['name' => 'Ada']);
        $texts = array_map(strval(...), range(1, 200));

        $results = $client->callTools(['hi' => ['greet'], 7 => ['nothing'], 'no' => ['refuse']]);
        self::assertSame(['hi', 7, 'no'], array_keys($results));
        self::assertSame([false, true, true], array_column($results, 'isError'));
        self::assertSame('Hello, Ada', $results['hi']->text);
        self::assertInstanceOf(ServerException::class, $results[7]->exception);

        $echoes = $client->callTools(array_map(static fn(string $text): array => ['echo', ['text' => $text]], $texts));
        self::assertSame($texts, array_column($echoes, 'text'));
        self::assertSame([], $client->callTools([]));
    }

    public function testSeveralCallsRunAtOnceUpToTheLimit(): void
    {
        $client = $this->connect(EntryPoint::Listen);
        $reports = [];
        // Neither can finish until both have begun.
        $progress = function (float $done, ?float $total, ?string $message, string $key) use (&$reports): void {
            $reports[] = "{$key}{$done}";
            count($reports) === 2 && $this->app->workspace->write('gate', '');
        };

        $client->callTools(['a' => ['gated'], 'b' => ['gated'], 'c' => ['gated']], $progress, concurrency: 2);

        self::assertEqualsCanonicalizing(['a1', 'b1'], array_slice($reports, 0, 2));
        self::assertEqualsCanonicalizing(['a2', 'b2', 'c1', 'c2'], array_slice($reports, 2));
    }

    /** @dataProvider connections */
    public function testATimeoutCancelsTheCallAndKeepsTheConnection(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);
        $client->info();
        // The deadline is looked at only once the callback has returned, so the call has begun by then.
        $outlast = static fn() => usleep(1_000_000);

        $call = static fn() => $client->callTool('until_cancelled', progress: $outlast, timeout: 1);
        self::assertNull(self::assertThrows(TimeoutException::class, $call, '1 seconds')->getTaskId());

        Wait::until('the call is cancelled', fn(): bool => is_file("{$this->app->workspace->path}/cancelled"));
        self::assertSame('next', $client->callTool('echo', ['text' => 'next'])->text);
    }

    /** @dataProvider connections */
    public function testAMessageOverTheLimitIsRefused(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era, maxMessageBytes: 10_000);

        foreach ([null, static fn() => null] as $progress) {
            $call = static fn() => $client->callTool('large', ['bytes' => 10_000], $progress);
            self::assertThrows(ProtocolException::class, $call, '10000', 'maxMessageBytes');
            self::assertSame(9000, strlen($client->callTool('large', ['bytes' => 9000], $progress)->text));
        }
    }
}
