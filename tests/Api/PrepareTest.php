<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class PrepareTest extends ApiTestCase
{
    public function testItRunsBeforeRulesAndHandlersWhichGetItsPrincipal(): void
    {
        $requests = 0;
        $server = $this->server(prepare: static function (Principal $given) use (&$requests): Principal {
            return new Principal($given->id, ['fresh'], (object) ['request' => ++$requests]);
        })->tool(
            'tool',
            '',
            self::ANY_OBJECT,
            static fn(array $arguments, CallContext $context): string => (string) $context->principal->user->request,
            scopes: ['fresh'],
            authorize: static fn(Principal $principal): bool => $principal->user !== null,
        );

        self::assertCount(1, self::send($server, 'tools/list')->result()['tools']);
        self::assertSame('2', self::send($server, 'tools/call')->text());
    }

    public function testItCannotChangeWhoTheCallerIs(): void
    {
        $client = $this->serve(self::fail(...), prepare: static fn(): Principal => new Principal('root'));

        self::send($client->server, 'tools/call')->internalError();
        $client->callTool()->internalError();
        self::assertMentions($this->log->text(), 'prepare must return');
    }

    /** @dataProvider dialects */
    public function testWhatItThrowsEndsTheRequest(Route $route): void
    {
        $isOpen = true;
        $client = $this->serve(static fn(): string => 'served', $route, prepare: static function () use (
            &$isOpen,
        ): void {
            $isOpen || throw new RoxyException('The account is closed');
        });
        self::assertSame('served', $client->callTool()->text());

        $isOpen = false;
        self::assertSame('The account is closed', $client->callTool()->toolError());
    }

    public function testWithItAMarkedClassIsMadeForEachCallButAGivenObjectIsKept(): void
    {
        $counter = new class {
            private int $calls = 0;

            #[AsTool('tool')]
            public function count(): string
            {
                return (string) ++$this->calls;
            }
        };
        $twice = function (object|string $source, ?\Closure $prepare): array {
            $client = new Client($this->server(prepare: $prepare)->register($source));

            return [$client->callTool()->text(), $client->callTool()->text()];
        };

        self::assertSame(['1', '1'], $twice($counter::class, static fn() => null));
        self::assertSame(['1', '2'], $twice($counter::class, null));
        self::assertSame(['1', '2'], $twice($counter, static fn() => null));
    }

    private static function send(Server $server, string $method): Reply
    {
        return new Reply($server->handleRaw(Json::message($method, (object) ['name' => 'tool']), new Principal('ada')));
    }
}
