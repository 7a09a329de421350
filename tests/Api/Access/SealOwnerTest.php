<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class SealOwnerTest extends AccessTestCase
{
    public static function sealingRoutes(): iterable
    {
        return Route::cross([Route::Raw, Route::Http, Route::EnvelopeRaw, Route::EnvelopeHttp]);
    }

    /** @dataProvider sealingRoutes */
    public function testOnlyThePrincipalWhoWasAskedCanAnswer(Route $route): void
    {
        $server = $this->serve(
            static fn(array $arguments, CallContext $context) => (
                $context->elicitationContext ?? Result::elicit('Name?', self::NAME_FORM, context: 'sealed', key: 'who')
            ),
        )->server;
        $ask = (new Caller($server, new Principal('owner'), $route))->call();
        $params = $route->isEnvelope()
            ? ['elicitation_results' => [['name' => 'given']], 'context' => $ask->at('elicit', 'context')]
            : [
                'inputResponses' => ['who' => Conversation::accept(['name' => 'given'])],
                'requestState' => $ask->at('result', 'requestState'),
            ];
        $answer = static fn(?Principal $principal): Reply => (new Caller($server, $principal, $route))->call(
            params: $params,
        );

        $answer(new Principal('guest'))->refusal();
        $answer(null)->refusal();

        // A refreshed token names the same id, whatever else has changed.
        self::assertSame('sealed', $answer(new Principal('owner', ['new'], claims: ['exp' => 1]))->text());
    }
}
