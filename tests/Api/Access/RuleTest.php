<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\CacheHint;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\LazyPrompt;
use Petstack\Roxy\LazyResource;
use Petstack\Roxy\LazyTool;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Resource;
use Petstack\Roxy\ResourceTemplate;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Diary;
use Petstack\Roxy\Tests\Support\Access\Holdings;
use Petstack\Roxy\Tests\Support\Access\Operation;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tool;

/** `scopes`, `authorize` and `rateLimit` on a definition. */
final class RuleTest extends AccessTestCase
{
    public static function definitions(): iterable
    {
        $run = static fn() => null;
        $lazy = ['factory' => static fn() => $run];
        $kinds = [
            'Tool' => [
                Tool::class,
                LazyTool::class,
                ['diary', 'A diary', self::ANY_OBJECT],
                Operation::ListTools,
                Operation::Call,
            ],
            'Resource' => [
                Resource::class,
                LazyResource::class,
                ['diary://today', 'diary'],
                Operation::ListResources,
                Operation::Read,
            ],
            'ResourceTemplate' => [
                ResourceTemplate::class,
                null,
                ['diary://days/{day}', 'diary'],
                Operation::ListTemplates,
                Operation::ReadTemplate,
            ],
            'Prompt' => [Prompt::class, LazyPrompt::class, ['diary'], Operation::ListPrompts, Operation::GetPrompt],
        ];
        foreach ($kinds as $kind => [$class, $lazyClass, $head, $list, $use]) {
            $eager = [...$head, 'handler' => $run];
            $forms = [
                'method' => static fn(Server $server, array $rule) => $server->{$kind}(...$eager, ...$rule),
                'class' => static fn(Server $server, array $rule) => $server->{"add{$kind}"}(
                    new $class(...$eager, ...$rule),
                ),
                'attribute' => static fn(Server $server) => $server->register(Diary::class),
            ];
            if ($lazyClass !== null) {
                $forms['lazy method'] = static fn(Server $server, array $rule) => $server->{"lazy{$kind}"}(
                    ...$head,
                    ...$lazy,
                    ...$rule,
                );
                $forms['lazy class'] = static fn(Server $server, array $rule) => $server->{"add{$kind}"}(
                    new $lazyClass(...$head, ...$lazy, ...$rule),
                );
            }
            if ($kind !== 'ResourceTemplate') {
                $forms['provider'] = static fn(
                    Server $server,
                    array $rule,
                ) => $server->addProvider(new Holdings([new $class(...$eager, ...$rule)]));
            }
            foreach ($forms as $form => $define) {
                yield "{$kind} by {$form}" => [$define, $use, $list];
            }
        }
        yield 'custom method' => [
            static fn(Server $server, array $rule) => $server->method('diary/export', $run, ...$rule),
            Operation::Custom,
            null,
        ];
    }

    /** @dataProvider definitions */
    public function testOneRuleHidesAndRefusesEveryFormOfDefinition(
        \Closure $define,
        Operation $use,
        ?Operation $list,
    ): void {
        $server = $define($this->server(), [
            'scopes' => ['diary'],
            'authorize' => Diary::isOwner(...),
            'rateLimit' => new RateLimit(1, 60),
        ]);
        $owner = new Principal('owner', ['other', 'diary']);

        // The owner comes first and last, to show that no list is kept for the next caller.
        foreach ([
            [$owner, null],
            [new Principal('owner', ['other']), 403],
            [new Principal('guest', ['diary']), 403],
            [null, 401],
            [$owner, 429],
        ] as [$principal, $code]) {
            $caller = new Caller($server, $principal);
            self::assertSame($code, $caller->request(...$use->request())->at('error', 'code'));
            if ($list !== null) {
                self::assertSame($principal === $owner, str_contains(
                    $caller->request(...$list->request())->body,
                    'diary',
                ));
            }
        }
    }

    public function testAllScopesAreNeededAndOneChallengeNamesThemAll(): void
    {
        $reply = $this->guarded(new Principal('owner', ['read']), scopes: ['read', 'write', 'admin'])->call();

        self::assertRefused(403, $reply);
        self::assertSame(['error' => 'insufficient_scope', 'scope' => 'read write admin'], self::challenge($reply));
    }

    /**
     * @testWith [false]
     *           [null]
     *           [1]
     *           ["yes"]
     *           [[true]]
     */
    public function testOnlyTrueAdmitsAndNoScopeIsSuggested(mixed $verdict): void
    {
        $reply = $this->guarded(new Principal('owner'), authorize: static fn() => $verdict)->call();

        self::assertRefused(403, $reply);
        self::assertStringNotContainsString('scope', $reply->http->headers['www-authenticate'] ?? '');
    }

    public function testTheCallbackGetsThePrincipalAndTheContextButNoAnonymousCaller(): void
    {
        $seen = [];
        $authorize = static function (Principal $principal, CallContext $context) use (&$seen): bool {
            $seen[] = [$principal, $context->principal, $context->header('x-tenant')];

            return true;
        };
        $owner = new Principal('owner');

        self::assertRefused(401, $this->guarded(null, authorize: $authorize)->call());
        $this
            ->guarded($owner, authorize: $authorize)
            ->request('tools/call', ['name' => 'tool'], ['X-Tenant' => 'acme'])
            ->result();

        self::assertSame([[$owner, $owner, 'acme']], $seen);
    }

    public function testACallbackThatThrowsAdmitsNobody(): void
    {
        $caller = $this->guarded(
            new Principal('owner'),
            authorize: static fn() => throw new \LogicException('no policy'),
        );

        $caller->call()->internalError();

        self::assertStringNotContainsString('A guarded tool', $caller->request('tools/list')->body);
        self::assertMentions($this->log->text(), 'no policy');
    }

    /** @dataProvider callerDialects */
    public function testARefusedCallerLearnsNothingOfTheSchemaAndBuildsNoHandler(Route $route): void
    {
        $server = $this->server()->lazyTool(
            'tool',
            'A tool',
            self::NAME_FORM,
            fn() => $this->received[] = [],
            scopes: ['admin'],
        );

        foreach ([[], ['name' => 'valid']] as $arguments) {
            self::assertRefused(403, (new Caller($server, new Principal('owner'), $route))->call('tool', $arguments));
        }
        self::assertSame([], $this->received);
    }

    public function testARefusedResourceIsNotServedByATemplateInstead(): void
    {
        $server = $this
            ->server()
            ->resource('diary://today', 'diary', static fn() => 'guarded', scopes: ['diary'])
            ->resourceTemplate('diary://{day}', 'days', static fn() => 'open');

        self::assertRefused(403, (new Caller($server, new Principal('guest')))->request(...Operation::Read->request()));
    }

    public function testAListIsPublicOnlyWhenAnonymousAndWhole(): void
    {
        $public = new CacheHint(60_000, public: true);
        $server = $this->whoAmI(cache: $public);
        $scope = static fn(
            ?Principal $principal,
            string $method = 'tools/list',
            array $params = [],
        ): string => (new Caller($server, $principal))
            ->request($method, $params)
            ->result()['cacheScope'];

        self::assertSame(['public', 'private'], [$scope(null), $scope(new Principal('owner'))]);

        $server->tool('admin', 'Guarded', self::ANY_OBJECT, static fn() => null, scopes: ['admin']);
        self::assertSame('private', $scope(null));

        $server->resource('diary://today', 'diary', static fn() => 'text', cache: $public, scopes: ['diary']);
        self::assertSame('private', $scope(new Principal('owner', ['diary']), ...Operation::Read->request()));
    }

    public function testPagesHoldEveryAllowedToolOnceAndNoOther(): void
    {
        $tool = static fn(int $number): Tool => new Tool(
            "t{$number}",
            'A tool',
            self::ANY_OBJECT,
            static fn() => null,
            scopes: ($number % 3) === 0 ? [] : ['admin'],
        );
        $server = $this->server(pageSize: 2)->addProvider(new Holdings(array_map($tool, range(8, 15))));
        array_map(static fn(int $number) => $server->addTool($tool($number)), range(0, 7));

        $names = [];
        $params = [];
        do {
            $page = (new Caller($server, new Principal('guest')))
                ->request('tools/list', $params)
                ->result();
            array_push($names, ...array_column($page['tools'], 'name'));
            $params = ['cursor' => $page['nextCursor'] ?? null];
        } while ($params['cursor'] !== null && count($names) < 20);

        self::assertSame(['t0', 't3', 't6', 't9', 't12', 't15'], $names);
    }

    /**
     * @testWith ["two words"]
     *           ["a\"quote"]
     *           ["a\nbreak"]
     *           [""]
     */
    public function testAScopeThatNoChallengeCouldCarryIsRefused(string $scope): void
    {
        self::assertThrows(\InvalidArgumentException::class, fn() => $this->guarded(null, scopes: [$scope]), 'scope');
    }

    private function guarded(?Principal $principal, mixed ...$rule): Caller
    {
        return new Caller(
            $this->server()->tool('tool', 'A guarded tool', self::ANY_OBJECT, static fn() => 'ok', ...$rule),
            $principal,
        );
    }
}
