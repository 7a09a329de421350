<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\Event\CallFinished;
use Petstack\Roxy\Event\CallStarted;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Principal;
use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\RecordingDispatcher;
use Petstack\Roxy\Tests\Support\Route;

/** The two records of a call: the log entry and the events. */
final class AuditTest extends AccessTestCase
{
    public static function outcomes(): iterable
    {
        return Route::cross([Route::Raw, Route::EnvelopeHttp], [
            'ok' => ['ok', 'info', []],
            'input_required' => [
                'input_required',
                'info',
                ['handler' => static fn() => Result::elicit('Name?', self::NAME_FORM)],
            ],
            'invalid' => ['invalid', 'info', ['inputSchema' => self::NAME_FORM]],
            'a returned error' => ['error', 'info', ['handler' => static fn() => Result::error(409, 'No')]],
            'a thrown error' => ['error', 'info', ['handler' => static fn() => throw new RoxyException('No')]],
            'failed' => ['failed', 'info', ['handler' => static fn() => throw new \LogicException('a bug')]],
            'a bad result' => ['failed', 'info', ['handler' => static fn() => [NAN]]],
            'unauthenticated' => ['unauthenticated', 'warning', []],
            'denied' => ['denied', 'warning', ['scopes' => ['admin']]],
            'rate_limited' => ['rate_limited', 'warning', ['rateLimit' => new RateLimit(1, 60)]],
        ]);
    }

    /** @dataProvider outcomes */
    public function testEveryCallIsRecordedOnceWithItsOutcome(
        Route $route,
        string $outcome,
        string $level,
        array $tool,
    ): void {
        $dispatcher = new RecordingDispatcher();
        $server = $this->server(audit: true, events: $dispatcher, requirePrincipal: true)->tool(
            'tool',
            'A tool',
            ...$tool + ['inputSchema' => self::ANY_OBJECT, 'handler' => static fn() => 'ok'],
        );
        $principal = $outcome === 'unauthenticated' ? null : new Principal('owner');
        $caller = new Caller($server, $principal, $route);

        // Only the second call can be over the limit.
        $caller->call(arguments: ['day' => 1]);
        [$this->log->records, $dispatcher->events] = [[], []];

        $reply = $caller->call(arguments: ['day' => 2]);

        $call = ['method' => 'tools/call', 'name' => 'tool'];
        $error = $outcome === 'ok'
            ? null
            : $reply->at('error', 'message') ?? $reply->at('result', 'content', 0, 'text');
        $finished = array_pop($dispatcher->events);
        // With no principal no definition is looked up, so nothing says which values are sensitive.
        $end = [
            'arguments' => $principal === null ? null : ['day' => 2],
            'outcome' => $outcome,
            'seconds' => $finished->seconds,
        ];
        $started =
            $level === 'info' && $outcome !== 'invalid' ? [new CallStarted(...$call, principal: $principal)] : [];
        self::assertEquals(new CallFinished(...$call, ...$end, principal: $principal, error: $error), $finished);
        self::assertEquals($started, $dispatcher->events);
        self::assertCount(1, $this->entries());
        self::assertSame([$level, [...$call, 'principal' => $principal?->id, ...$end]], [
            $this->entries()[0]['level'],
            $this->entries()[0]['context'],
        ]);
    }

    public function testEveryKindOfCallIsRecordedAndNoList(): void
    {
        $caller = new Caller($this->whoAmI(audit: true)->method('app/export', static fn() => null));

        foreach ([...self::calls(), ['app/export'], ['tools/list'], ['tools/call', ['name' => 'missing']]] as $call) {
            $caller->request(...$call);
        }

        $contexts = array_column($this->entries(), 'context');
        self::assertSame(
            ['tools/call', 'resources/read', 'prompts/get', 'app/export', 'tools/call'],
            array_column($contexts, 'method'),
        );
        self::assertSame(['tool', 'app://resource', 'prompt'], array_slice(array_column($contexts, 'name'), 0, 3));
        self::assertSame(['ok', 'ok', 'ok', 'ok', 'invalid'], array_column($contexts, 'outcome'));
    }

    public function testTheEventsSurroundTheHandlerAndCarryItsTime(): void
    {
        $dispatcher = new RecordingDispatcher();
        $this
            ->serve(static function () use ($dispatcher): never {
                $dispatcher->dispatch(new \stdClass());
                usleep(20_000);

                throw new \LogicException('a bug');
            }, events: $dispatcher)
            ->callTool()
            ->internalError();

        self::assertSame(
            [CallStarted::class, \stdClass::class, CallFinished::class],
            array_map(get_class(...), $dispatcher->events),
        );
        self::assertGreaterThanOrEqual(0.02, $dispatcher->events[2]->seconds);
        self::assertSame([], $this->entries());
    }

    public function testAListenerThatThrowsIsLoggedAndLosesNeitherTheReplyNorTheEntry(): void
    {
        $dispatcher = new RecordingDispatcher(static fn() => throw new \LogicException('a broken listener'));

        self::assertSame('anonymous', (new Caller($this->whoAmI(audit: true, events: $dispatcher)))->call()->text());
        self::assertMentions($this->log->text(), 'a broken listener');
        self::assertCount(1, $this->entries());
    }

    public function testANameCannotForgeALineOfTheLog(): void
    {
        (new Caller($this->whoAmI(audit: true), null, Route::Raw))->call("missing\nforged line");

        self::assertStringNotContainsString("\n", $this->entries()[0]['message']);
    }

    /** @return list<array> The log's audit entries. */
    private function entries(): array
    {
        return array_values(array_filter($this->log->records, static fn(array $record): bool => array_key_exists(
            'outcome',
            $record['context'],
        )));
    }
}
