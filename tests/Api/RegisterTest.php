<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Attribute\AsCompletion;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Attribute\Schema;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Typed\Container;
use Petstack\Roxy\Tests\Support\Typed\Desk;
use Petstack\Roxy\Tests\Support\Typed\Line;

final class RegisterTest extends ApiTestCase
{
    /** @dataProvider mcpRoutes */
    public function testEveryKindIsServed(Route $route): void
    {
        $client = new Client($this->server()->register(Desk::class), $route);

        self::assertSame(['count_http_calls', 'desk.ping'], array_column($client->list('tools'), 'name'));
        self::assertSame('pong', $client->callTool('desk.ping')->text());
        self::assertSame('desk://hours: always', $client->readResource('desk://hours')->text());
        self::assertSameJson(
            '{"sku":"ticket","quantity":7,"colour":"red"}',
            $client->readResource('desk://red/7')->text(),
        );
        self::assertMentions($client->readResource('desk://red/0')->refusal(), 'number', 'at least 1');
        self::assertSame('Hello, A.Hello, A.', $client->getPrompt('greet', ['name' => 'A', 'times' => '2'])->text());
        self::assertMentions($client->getPrompt('greet', ['name' => 'A', 'times' => 'two'])->refusal(), 'times');
    }

    public function testDefinitionsAreInTheRegistryAndCanBeRemoved(): void
    {
        $server = $this->server()->register(Desk::class);
        $registry = $server->registry();
        [$name, $times] = $registry->prompt('greet')->arguments;

        self::assertSame('Counts the calls.', $registry->tool('count_http_calls')->description);
        self::assertSame(['readOnlyHint' => false, 'openWorldHint' => false], $registry->tools()[0]->annotations);
        self::assertSame(500, $registry->resource('desk://hours')->cache->ttlMs);
        self::assertSame(['Whom to greet.', true, false], [$name->description, $name->required, $times->required]);
        self::assertCount(1, (clone $server)->removeTool('desk.ping')->registry()->tools());
        self::assertCount(2, $registry->tools());
    }

    public function testArgumentsAreCompleted(): void
    {
        $names = #[AsCompletion('name', prompt: 'greet')] static fn(string $typed): array => ["{$typed}da"];
        $client = new Client($this->server()->register($names, new Desk()));
        $complete = static fn(array $ref, string $name, string $value, array $others = []): array => $client
            ->request('completion/complete', [
                'ref' => $ref,
                'argument' => ['name' => $name, 'value' => $value],
                'context' => ['arguments' => (object) $others],
            ])
            ->result()['completion']['values'];
        $template = ['type' => 'ref/resource', 'uri' => 'desk://{colour}/{number}'];

        self::assertSame(['green'], $complete($template, 'colour', 'g'));
        self::assertSame(['10 Red'], $complete($template, 'number', '1', ['colour' => 'red']));
        self::assertSame(['10 '], $complete($template, 'number', '1', ['colour' => 'r']));
        self::assertSame(['Ada'], $complete(['type' => 'ref/prompt', 'name' => 'greet'], 'name', 'A'));
    }

    public function testAClassIsResolvedOnceAndOnlyWhenCalled(): void
    {
        $container = new Container([Desk::class => new Desk()]);
        $client = new Client($this->server(container: $container)->register(Desk::class));
        $client->list('tools');
        self::assertSame([], $container->asked);

        self::assertSame(['1', '2'], [
            $client->callTool('count_http_calls')->text(),
            $client->callTool('count_http_calls')->text(),
        ]);
        self::assertSame([Desk::class], $container->asked);
    }

    public function testTheConstructorOutranksAsServer(): void
    {
        $result = (new Client($this->server(version: '3')->register(Desk::class), Route::HANDSHAKES[0]))
            ->greet()
            ->result();

        self::assertSame(['name' => 'desk', 'version' => '3'], $result['serverInfo']);
        self::assertSame('Ask the desk.', $result['instructions']);
    }

    public function testMistakesAreNamed(): void
    {
        $mistakes = [
            'no class' => ['Missing'],
            'no #[AsTool]' => [new Line('ab')],
            'no name' => [#[AsTool] static fn() => null],
            'registered already' => [Desk::class, new Desk()],
            'does not compile' => [#[AsTool('a')] static fn(#[Schema(pattern: '(')] string $a) => null],
            'no prompt or template' => [#[AsCompletion('a')] static fn() => []],
            'must be public' => [new class {
                #[AsTool]
                private function hidden(): void {}
            }],
        ];
        foreach ($mistakes as $cause => $sources) {
            self::assertThrows(
                \InvalidArgumentException::class,
                fn() => $this->server()->register(...$sources),
                $cause,
            );
        }
    }

    public function testAServerThatItsHandlerHoldsIsCollected(): void
    {
        $server = $this->server();
        $server->register(#[AsTool('tool')] static fn(): int => count($server->registry()->tools()));
        self::assertSame('1', (new Client($server))->callTool()->text());

        $reference = \WeakReference::create($server);
        unset($server);
        gc_collect_cycles();
        self::assertNull($reference->get());
    }
}
