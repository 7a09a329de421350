<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\Provider\ToolProvider;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Shelf;
use Petstack\Roxy\Tool;

final class ProviderTest extends ApiTestCase
{
    /** @dataProvider routes */
    public function testProvidedDefinitionsAreListedAndServed(Route $route): void
    {
        $client = $this->serve(static fn() => 'registered', $route);
        $client->server->addProvider(new Shelf(['a'], 'first'))->addProvider(new Shelf(['b'], 'second'));

        foreach (['tool', 'resource', 'prompt'] as $kind) {
            self::assertSame([$kind, 'a', 'b'], array_column($client->list("{$kind}s"), 'name'));
        }
        self::assertSame(['first', 'second', 'second'], [
            $client->callTool('a')->text(),
            $client->readResource('app://b')->text(),
            $client->getPrompt('b')->text(),
        ]);
        $client->callTool('c')->refusal(-32602, 404);
        self::assertCount(1, $client->server->registry()->tools());
    }

    public function testTheFirstSourceOfANameWinsAndNothingIsListedToFindIt(): void
    {
        [$first, $second] = [new Shelf(['tool', 'a'], 'first'), new Shelf(['a'], 'second')];
        $client = $this->serve(static fn() => 'registered');
        $client->server->addProvider($first)->addProvider($second);

        self::assertSame(['registered', 'first'], [$client->callTool()->text(), $client->callTool('a')->text()]);
        self::assertSame([['find a'], []], [$first->queries, $second->queries]);
        self::assertSame(['tool', 'a'], array_column($client->list('tools'), 'name'));
    }

    public function testProvidedDefinitionsGoThroughTheSameChecks(): void
    {
        $client = new Client($this->server()->addProvider(new Shelf(['a', 'b'])));

        $client->callTool('a', ['a' => 'x'])->toolError();
        $client->callTool('b', ['a' => 'x'])->result();
        $completion = $client->request('completion/complete', [
            'ref' => ['type' => 'ref/prompt', 'name' => 'a'],
            'argument' => ['name' => 'tone', 'value' => ''],
        ]);
        self::assertSame(['dry'], $completion->result()['completion']['values']);
    }

    public function testAProviderAdvertisesItsKindsWithoutBeingAsked(): void
    {
        $provider = $this->createMock(ToolProvider::class);
        $provider->expects(self::never())->method(self::anything());

        // Any of its tools may be a task.
        self::assertSame(
            ['tools' => [], 'extensions' => ['io.modelcontextprotocol/tasks' => []]],
            (new Client($this->server()->addProvider($provider)))->greet()->result()['capabilities'],
        );
    }

    public function testAProviderAnswersEachRequestAnew(): void
    {
        $provider = $this->createStub(ToolProvider::class);
        $provider
            ->method('listTools')
            ->willReturnCallback(static fn(int $offset, ?int $limit, CallContext $context) => [
                new Tool($context->header('X-Tenant'), 'A tool', [], static fn() => null),
            ]);
        $client = new Client($this->server()->addProvider($provider), Route::Http);

        foreach (['acme', 'globex'] as $tenant) {
            $client->headers = ['X-Tenant' => $tenant];
            self::assertSame([$tenant], array_column($client->list('tools'), 'name'));
        }
    }

    public static function faultyLists(): array
    {
        return [
            'it throws' => [static fn() => throw new \RuntimeException('database down'), 'database down'],
            'it throws midway' => [
                static function (): \Generator {
                    yield new Tool('tool', 'A tool', [], 'strlen');
                    throw new \RuntimeException('connection lost');
                },
                'connection lost',
            ],
            'it gives another class' => [static fn() => [new Prompt('prompt', 'strlen')], 'Tool'],
            'it gives an unconstructed tool' => [
                static fn() => [(new \ReflectionClass(Tool::class))->newInstanceWithoutConstructor()],
                '__construct',
            ],
        ];
    }

    /** @dataProvider faultyLists */
    public function testAFaultyProviderIsALoggedInternalError(\Closure $list, string $logged): void
    {
        $provider = $this->createStub(ToolProvider::class);
        $provider->method('listTools')->willReturnCallback($list);
        $provider->method('findTool')->willThrowException(new \RuntimeException('lookup failed'));
        $client = new Client($this->server()->addProvider($provider));

        $client->request('tools/list')->internalError();
        $client->callTool()->internalError();

        self::assertMentions($this->log->text(), $logged, 'lookup failed');
    }
}
