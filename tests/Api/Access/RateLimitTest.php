<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\Principal;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Operation;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

final class RateLimitTest extends AccessTestCase
{
    /** @dataProvider callerDialects */
    public function testEachPrincipalHasAnAllowanceThatTheApplicationsServersShare(Route $route): void
    {
        $code = fn(?Principal $principal): ?int => (new Caller(
            $this->whoAmI(rateLimit: new RateLimit(calls: 2, seconds: 60)),
            $principal,
            $route,
        ))->call()->at('error', 'code');

        foreach ([new Principal('owner'), new Principal('guest'), new Principal('anonymous'), null] as $principal) {
            self::assertSame([null, null, 429], [$code($principal), $code($principal), $code($principal)]);
        }
    }

    public function testTheRefusalSaysWhenToRetryAndThatTimeIsRight(): void
    {
        $caller = new Caller($this->whoAmI(rateLimit: new RateLimit(1, 1)));
        $caller->call()->result();

        $reply = $caller->call();

        self::assertRefused(429, $reply);
        self::assertSame([1, '1'], [$reply->at('error', 'data', 'retryAfter'), $reply->http->headers['retry-after']]);
        sleep(1);
        self::assertSame('anonymous', $caller->call()->text());
    }

    public function testAnEnvelopeSaysWhenToRetryInItsMessage(): void
    {
        $caller = new Caller($this->whoAmI(rateLimit: new RateLimit(1, 60)), null, Route::EnvelopeHttp);
        $caller->call()->result();

        self::assertMatchesRegularExpression('/\b(60|5\d) s/', $caller->call()->error(429));
    }

    /**
     * @testWith ["call", 429]
     *           ["read", 429]
     *           ["get prompt", 429]
     *           ["complete prompt", 429]
     *           ["custom method", 429]
     *           ["list tools", null]
     *           ["list resources", null]
     */
    public function testCallsCountEvenWithBadArgumentsAndListsDoNot(string $operation, ?int $secondCode): void
    {
        $run = static fn() => null;
        $caller = new Caller(
            $this
                ->server(rateLimit: new RateLimit(1, 60))
                ->tool('diary', 'Needs a name', self::NAME_FORM, $run)
                ->resource('diary://today', 'diary', $run)
                ->prompt(
                    'diary',
                    $run,
                    arguments: [new PromptArgument('day', required: true)],
                    completions: ['day' => ['monday']],
                )
                ->method('diary/export', $run, self::NAME_FORM),
        );
        $code = static fn(): ?int => $caller->request(...Operation::from($operation)->request())->at('error', 'code');

        self::assertNotSame(429, $code());
        self::assertSame($secondCode, $code());
    }

    public function testADefinitionsLimitIsPerPrincipalAndLeavesTheOthersAlone(): void
    {
        $limit = new RateLimit(1, 60);
        $run = static fn() => 'ok';
        $server = $this
            ->server(rateLimit: new RateLimit(10, 60))
            ->tool('first', 'Limited', self::ANY_OBJECT, $run, rateLimit: $limit)
            ->tool('second', 'Limited alike', self::ANY_OBJECT, $run, rateLimit: $limit)
            ->prompt('first', $run, rateLimit: $limit);
        $owner = new Caller($server, new Principal('owner'));
        $owner->call('first')->result();

        self::assertRefused(429, $owner->call('first'));
        self::assertSame('ok', $owner->call('second')->text());
        self::assertSame('ok', $owner->request('prompts/get', ['name' => 'first'])->text());
        self::assertSame(
            'ok',
            (new Caller($server, new Principal('guest')))
                ->call('first')
                ->text(),
        );
    }

    public function testATemplatesLimitCoversAllItsUris(): void
    {
        $caller = new Caller($this->server()->resourceTemplate(
            'day://{day}',
            'day',
            static fn() => 'ok',
            rateLimit: new RateLimit(1, 60),
        ));
        $caller->request('resources/read', ['uri' => 'day://monday'])->result();

        self::assertRefused(429, $caller->request('resources/read', ['uri' => 'day://tuesday']));
    }

    public function testEachCallOfABatchCounts(): void
    {
        $call = static fn(int $id): string => Json::message('tools/call', ['name' => 'tool'], $id);
        $caller = new Caller($this->whoAmI(rateLimit: new RateLimit(2, 60)));

        $replies = $caller->send('[' . implode(',', array_map($call, [1, 2, 3])) . ']')->at();

        self::assertSame(
            [null, null, 429],
            array_map(static fn(array $reply) => $reply['error']['code'] ?? null, $replies),
        );
    }

    public function testAHandshakeCallThatWaitsForInputCountsOnce(): void
    {
        $client = $this->serve(
            static fn(array $arguments, $context) => $context->firstElicitationResult()['name'] ?? Result::elicit(
                'Name?',
                self::NAME_FORM,
            ),
            Route::HandshakeHttp,
            rateLimit: new RateLimit(1, 60),
        );

        self::assertSame(
            'given',
            (new Conversation($client, [Conversation::accept(['name' => 'given'])]))->request()->text(),
        );
        self::assertRefused(429, $client->callTool());
    }

    public function testALimitThatCannotBeCountedAdmitsNobody(): void
    {
        mkdir("{$this->scratch}/open");
        chmod("{$this->scratch}/open", 0o777);

        (new Client($this->whoAmI(rateLimit: new RateLimit(5, 60), stateDir: "{$this->scratch}/open")))
            ->callTool()
            ->internalError();
    }

    /**
     * @testWith [0, 60]
     *           [-1, 60]
     *           [1, 0]
     */
    public function testALimitMustBePositive(int $calls, int $seconds): void
    {
        self::assertThrows(\InvalidArgumentException::class, static fn() => new RateLimit($calls, $seconds));
    }
}
