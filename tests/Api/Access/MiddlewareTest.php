<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Invocation;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Route;

final class MiddlewareTest extends AccessTestCase
{
    /** @dataProvider callerDialects */
    public function testItSeesEveryKindOfCallAndTheFirstAddedIsOutermost(Route $route): void
    {
        $describe = static fn(
            Invocation $call,
            callable $next,
        ): string => "{$call->method} {$call->name} by {$call->context->principal->id}: {$next()->toArray()['content'][0]['text']}";
        $server = $this
            ->whoAmI()
            ->middleware($describe)
            ->middleware(static fn(): string => 'inner');

        foreach (self::calls() as [$method, $params]) {
            self::assertSame(
                "{$method} " . current($params) . ' by owner: inner',
                (new Caller($server, new Principal('owner'), $route))
                    ->request($method, $params)
                    ->text(),
            );
        }
    }

    /** @dataProvider callerDialects */
    public function testPassingOnChangesNoReply(Route $route): void
    {
        $handler = static fn(): array => ['list' => [1, 2], 'empty' => new \stdClass()];
        foreach (self::calls() as $call) {
            $server = $this->serve($call[0] === 'prompts/get' ? static fn() => 'text' : $handler)->server;
            $plain = (new Caller($server, null, $route))->request(...$call);
            $server->middleware(static fn(Invocation $call, callable $next): Result => $next());

            self::assertSame(
                $plain->result(),
                (new Caller($server, null, $route))
                    ->request(...$call)
                    ->result(),
            );
        }
    }

    public function testItSurroundsACustomMethod(): void
    {
        $server = $this
            ->server()
            ->method('app/double', static fn(array $params): array => ['value' => 2 * $params['value']])
            ->middleware(static fn(Invocation $call, callable $next): Result => $next([
                'value' => $call->arguments['value'] + 1,
            ]));

        self::assertSame(
            8,
            (new Caller($server))
                ->request('app/double', ['value' => 3])
                ->result()['value'],
        );
    }

    public function testItGetsRepairedArgumentsAndMayReplaceThemForThoseWithin(): void
    {
        $client = $this->serveSchema(self::holding(['type' => 'integer']));
        $client
            ->server
            ->middleware(static fn(Invocation $call, callable $next) => $next([...$call->arguments, 'tenant' => 4]))
            ->middleware(function (Invocation $call, callable $next): Result {
                $this->received[] = $call->arguments;

                return $next();
            });

        $client->callTool(arguments: ['value' => '3'])->result();

        self::assertSame(array_fill(0, 2, ['value' => 3, 'tenant' => 4]), $this->received);
    }

    public function testItRunsOnlyForCallsThatAreAllowedAndValid(): void
    {
        $caller = new Caller(
            $this
                ->server()
                ->tool('guarded', 'Guarded', self::ANY_OBJECT, static fn() => null, scopes: ['admin'])
                ->tool('strict', 'Needs a name', self::NAME_FORM, static fn() => null)
                ->middleware(fn(Invocation $call) => $this->received[] = [$call->name]),
            new Principal('owner'),
        );

        self::assertRefused(403, $caller->call('guarded'));
        $caller->call('strict')->toolError();
        $caller->request('tools/list')->result();

        self::assertSame([], $this->received);
    }

    public function testItRefusesByThrowingOrReturningAnError(): void
    {
        $refusing = function (\Closure $middleware) {
            $client = $this->serveSchema(self::ANY_OBJECT);
            $client->server->middleware($middleware);

            return $client->callTool();
        };

        self::assertSame('Closed', $refusing(static fn() => throw new RoxyException('Closed'))->toolError());
        self::assertSame('Later', $refusing(static fn() => Result::error(503, 'Later'))->toolError());
        self::assertStringNotContainsString(
            'a bug',
            $refusing(static fn() => throw new \LogicException('a bug'))->internalError(),
        );
        self::assertSame([], $this->received);
    }

    public function testItCatchesWhatTheHandlerThrewAndMayTryAgain(): void
    {
        $failures = [$deadlock = new \RuntimeException('deadlock')];
        $client = $this->serve(static function () use (&$failures): string {
            return $failures === [] ? 'second try' : throw array_pop($failures);
        });
        $client->server->middleware(function (Invocation $call, callable $next): Result {
            try {
                return $next();
            } catch (\RuntimeException $caught) {
                $this->received[] = [$caught];

                return $next();
            }
        });

        self::assertSame('second try', $client->callTool()->text());
        self::assertSame([[$deadlock]], $this->received);
    }

    public function testTheResultTellsTheOutcome(): void
    {
        $flags = static fn(Result $result): array => [$result->isError(), $result->needsInput()];

        self::assertSame([false, false], $flags(Result::text('done')));
        self::assertSame([true, false], $flags(Result::error(400, 'no')));
        self::assertSame([false, true], $flags(Result::elicit('Name?', self::NAME_FORM)));
    }

    public function testARewrittenResultMustStillFitTheOutputSchema(): void
    {
        $server = $this
            ->server()
            ->tool('tool', 'A tool', self::ANY_OBJECT, static fn() => ['name' => 'fits'], outputSchema: self::NAME_FORM)
            ->middleware(static fn() => ['name' => 4]);

        self::assertNull((new Caller($server))->call()->at('result', 'structuredContent'));
        self::assertMentions($this->log->text(), 'name');
    }

    public function testNextKeptPastItsCallCannotCrashAndTheInvocationIsReadonly(): void
    {
        $client = $this->serve(static fn() => 'ok');
        $client->server->middleware(function (Invocation $call, callable $next): Result {
            $this->received = [$call, $next];

            return $next();
        });
        $client->callTool()->result();
        [$call, $next] = $this->received;
        unset($client);
        gc_collect_cycles();

        self::assertThrows(\Error::class, static fn() => $call->arguments = [], 'readonly');
        self::assertSame(Result::text('ok')->toArray(), $next()->toArray());
    }

    public function testMiddlewareAddedToACloneStaysThere(): void
    {
        $server = $this->whoAmI();
        $clone = (clone $server)->middleware(static fn() => 'rewritten');

        self::assertSame(['anonymous', 'rewritten'], [
            (new Caller($server))->call()->text(),
            (new Caller($clone))->call()->text(),
        ]);
    }
}
