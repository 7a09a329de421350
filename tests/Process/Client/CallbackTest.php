<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Wait;

final class CallbackTest extends ClientTestCase
{
    /** @dataProvider connections */
    public function testCallbacksAnswerFormsSamplingAndRoots(EntryPoint $entryPoint, Era $era): void
    {
        $asked = [];
        $client = $this->connect(
            $entryPoint,
            $era,
            elicit: static function (string $message, array $schema) use (&$asked): array {
                $asked[] = [$message, $schema['required']];

                return ['name' => 'Ada' . count($asked)];
            },
            sample: static fn(array $request): string => "{$request['maxTokens']} words",
            roots: static fn(): array => ['file:///app', ['uri' => 'file:///tmp', 'name' => 'tmp']],
        );

        self::assertSame('Ada1, 20 words, file:///app', $client->callTool('ask_all')->text);
        self::assertSame('Ada2 and Ada3', $client->callTool('two_rounds')->text);
        self::assertSame(['Who are you?', ['name']], $asked[0]);
    }

    /** @dataProvider connections */
    public function testAFormGetsItsDefaultsOrIsDeclinedOrCancelled(EntryPoint $entryPoint, Era $era): void
    {
        $answers = [['gift' => true], ['size' => 5, 'gift' => null], false, null];
        $client = $this->connect($entryPoint, $era, elicit: static function () use (&$answers): mixed {
            return array_shift($answers);
        });

        self::assertEquals(['gift' => true, 'size' => 3], $client->callTool('wrap')->structured);
        self::assertSame(['size' => 5], $client->callTool('wrap')->structured);
        self::assertMentions($client->callTool('wrap')->text, 'declined');
        self::assertMentions($client->callTool('wrap')->text, 'cancelled');
    }

    /** @dataProvider connections */
    public function testAUrlGoesToItsOwnCallback(EntryPoint $entryPoint, Era $era): void
    {
        $open = static fn(string $message, string $url): bool => (
            "{$message} {$url}" === 'Pay here. https://pay.example/7'
        );

        self::assertSame('paid', $this->connect($entryPoint, $era, elicitUrl: $open)->callTool('pay')->text);
    }

    /** @dataProvider connections */
    public function testProgressAndLogsComeInOrderBeforeTheResult(EntryPoint $entryPoint, Era $era): void
    {
        $heard = [];
        $hear = static function (mixed ...$arguments) use (&$heard): void {
            $heard[] = $arguments;
        };
        $client = $this->connect($entryPoint, $era, log: $hear);
        $this->app->workspace->write('gate', '');

        $client->callTool('gated', progress: $hear);
        $client->callTool('log');

        self::assertSame(
            [
                [1.0,     2.0,         null],
                [2.0,     2.0,         null],
                ['error', 'a failure', null],
            ],
            $heard,
        );
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testTheTimeThatAnAnswerTakesDoesNotCount(Era $era): void
    {
        $client = $this->connect(EntryPoint::Stdio, $era, elicit: static function (): array {
            usleep(1_600_000);

            return ['name' => 'Ada'];
        });
        $client->info();

        self::assertSame('Hello, Ada', $client->callTool('greet', timeout: 1.5)->text);
    }

    /** @dataProvider connections */
    public function testWhatACallbackThrowsComesOutAndCancelsTheCall(EntryPoint $entryPoint, Era $era): void
    {
        $failure = new \DomainException('mine');
        $fail = static fn() => throw $failure;
        $client = $this->connect($entryPoint, $era, elicit: $fail);

        self::assertSame($failure, self::assertThrows(\DomainException::class, static fn() => $client->callTool(
            'greet',
        )));
        self::assertThrows(\DomainException::class, static fn() => $client->callTools([['until_cancelled']], $fail));

        Wait::until('the call is cancelled', fn(): bool => is_file("{$this->app->workspace->path}/cancelled"));
        self::assertSame('next', $client->callTool('echo', ['text' => 'next'])->text);
    }

    /**
     * @testWith ["elicit", "greet", "yes"]
     *           ["elicitUrl", "pay", null]
     *           ["sample", "sample", {"text": "no content"}]
     */
    public function testAWrongAnswerIsATypeErrorThatNamesTheCallback(string $name, string $tool, mixed $answer): void
    {
        $client = $this->connect(EntryPoint::Stdio, ...[$name => static fn(): mixed => $answer]);

        self::assertThrows(\TypeError::class, static fn() => $client->callTool($tool), "The {$name} callback");
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testACallbackMayUseItsClient(Era $era): void
    {
        $client = $this->connect(EntryPoint::Listen, $era, elicit: static function () use (&$client): array {
            return ['name' => $client->callTool('echo', ['text' => 'Ada'])->text];
        });

        self::assertSame('Hello, Ada', $client->callTool('greet')->text);
    }

    /** @dataProvider connections */
    public function testACallbackMayCloseItsClient(EntryPoint $entryPoint, Era $era): void
    {
        $client = $this->connect($entryPoint, $era);

        $call =
            static fn() => $client->callTool('until_cancelled', progress: static fn(float $done) => $client->close());
        self::assertThrows(ConnectionException::class, $call, 'closed');

        self::assertSame('again', $client->callTool('echo', ['text' => 'again'])->text);
    }

    public function testFibersMayInterleaveTheirCalls(): void
    {
        $client = $this->connect(EntryPoint::Stdio, elicit: static fn(): array => ['name' => \Fiber::suspend()]);
        $fibers = array_map(
            static fn(): \Fiber => new \Fiber(static fn() => $client->callTool('greet')->text),
            [0, 1, 2],
        );

        array_map(static fn(\Fiber $fiber): mixed => $fiber->start(), $fibers);
        unset($fibers[2]);
        $fibers[1]->resume('Bo');
        $fibers[0]->resume('Ada');

        self::assertSame(['Hello, Ada', 'Hello, Bo'], [$fibers[0]->getReturn(), $fibers[1]->getReturn()]);
    }
}
