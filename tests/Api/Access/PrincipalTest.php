<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\MemoryTransport;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class PrincipalTest extends AccessTestCase
{
    public function testItHoldsWhatItWasGivenAndCannotChange(): void
    {
        $user = new \stdClass();
        $principal = new Principal('owner', ['read', 'write'], $user, ['tenant' => 4]);

        self::assertSame(
            ['id' => 'owner', 'scopes' => ['read', 'write'], 'user' => $user, 'claims' => ['tenant' => 4]],
            get_object_vars($principal),
        );
        self::assertSame([true, false, false, false], array_map($principal->hasScope(...), [
            'write',
            'WRITE',
            'writ',
            'read write',
        ]));
        self::assertThrows(\Error::class, static fn() => $principal->scopes = ['admin'], 'readonly');
    }

    public function testAContextCanBeBuiltWithOne(): void
    {
        $principal = new Principal('owner');

        self::assertSame($principal, (new CallContext(principal: $principal))->principal);
        self::assertNull((new CallContext())->principal);
    }

    /** @dataProvider callerDialects */
    public function testEveryHandlerGetsTheFrameworksPrincipalAndNoLaterRequestDoes(Route $route): void
    {
        $server = $this->whoAmI();

        foreach (self::calls() as $call) {
            self::assertSame(
                'owner',
                (new Caller($server, new Principal('owner'), $route))
                    ->request(...$call)
                    ->text(),
            );
            self::assertSame(
                'anonymous',
                (new Caller($server, null, $route))
                    ->request(...$call)
                    ->text(),
            );
        }
    }

    public function testTheUserObjectReachesAStreamedHandlerAndIsThenReleased(): void
    {
        $user = new \stdClass();
        $user->name = 'the user';
        $reference = \WeakReference::create($user);
        $server = $this->serve(static fn(
            array $arguments,
            CallContext $context,
        ) => $context->principal->user->name)->server;

        $reply = (new Caller($server, new Principal('owner', user: $user)))->call(params: ['_meta' => [
            'progressToken' => 1,
        ]]);

        self::assertSame('the user', $reply->text());
        unset($user, $reply);
        gc_collect_cycles();
        self::assertNull($reference->get());
    }

    public function testRunTakesOneForATransport(): void
    {
        $transport = new MemoryTransport(Json::message('tools/call', ['name' => 'tool']));
        $server = (new Server($transport, requirePrincipal: true))->tool(
            'tool',
            'A tool',
            self::ANY_OBJECT,
            static fn(array $arguments, CallContext $context) => $context->principal->id,
        );

        $server->run(new Principal('owner'));
        $server->run();

        self::assertSame('owner', (new Reply($transport->written[0]))->text());
        self::assertRefused(401, new Reply($transport->written[1]));
    }

    public function testAParameterIsInjectedAndNoArgumentCanStandInForIt(): void
    {
        $server = $this->server()->register(new class {
            #[AsTool]
            public function required(Principal $principal): string
            {
                return $principal->id;
            }

            #[AsTool]
            public function optional(?Principal $principal): string
            {
                return $principal->id ?? 'anonymous';
            }
        });
        $forged = ['principal' => ['id' => 'admin']];
        $owner = new Caller($server, new Principal('owner'));

        self::assertStringNotContainsString('principal', $owner->request('tools/list')->body);
        self::assertSame('owner', $owner->call('required')->text());
        self::assertMentions($owner->call('required', $forged)->toolError(), 'principal', 'not an allowed');
        self::assertSame(
            'anonymous',
            (new Caller($server))
                ->call('optional')
                ->text(),
        );
        self::assertMentions(
            (new Caller($server))
                ->call('required')
                ->toolError(),
            'authenticated',
        );
    }
}
