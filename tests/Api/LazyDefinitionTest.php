<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\LazyPrompt;
use Petstack\Roxy\LazyResource;
use Petstack\Roxy\LazyTool;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;

final class LazyDefinitionTest extends ApiTestCase
{
    public static function lazyCalls(): iterable
    {
        return Route::cross(Route::DIALECTS, self::calls());
    }

    /** @dataProvider lazyCalls */
    public function testTheFactoryRunsOnceAtTheFirstUse(Route $route, string $method, array $params): void
    {
        $built = 0;
        $client = $this->serveLazily($route, static function () use (&$built): callable {
            $built++;

            return static fn() => Result::text('built');
        });

        self::assertCount(3, [...$client->list('tools'), ...$client->list('resources'), ...$client->list('prompts')]);
        self::assertSame(0, $built);
        self::assertSame('built', $client->request($method, $params)->text());
        self::assertSame('built', $client->request($method, $params)->text());
        self::assertSame(1, $built);
    }

    /** @dataProvider lazyCalls */
    public function testAFactoryThatFailedIsTriedAgain(Route $route, string $method, array $params): void
    {
        $attempts = [
            static fn() => throw new \RuntimeException('container down'),
            static fn() => 42,
            static fn() => static fn() => 'built',
        ];
        $client = $this->serveLazily($route, static function () use (&$attempts): mixed {
            return array_shift($attempts)();
        });

        $client->request($method, $params)->internalError();
        $client->request($method, $params)->internalError();

        self::assertMentions($this->log->text(), 'container down', 'factory', 'callable');
        self::assertSame('built', $client->request($method, $params)->text());
    }

    public function testInvalidArgumentsDoNotBuildTheHandler(): void
    {
        $server = $this->server()->lazyTool(
            'tool',
            'A tool',
            self::NAME_FORM,
            static fn() => throw new \LogicException('built'),
        );

        self::assertMentions((new Client($server))->callTool()->toolError(), 'name');
    }

    public function testTheRegistryHoldsTheLazyClasses(): void
    {
        $registry = $this->serveLazily(Route::Raw, static fn() => null)->server->registry();

        self::assertInstanceOf(LazyTool::class, $registry->tool('tool'));
        self::assertInstanceOf(LazyResource::class, $registry->resource('app://resource'));
        self::assertInstanceOf(LazyPrompt::class, $registry->prompt('prompt'));
    }

    private function serveLazily(Route $route, \Closure $factory): Client
    {
        $server = $this
            ->server()
            ->lazyTool(name: 'tool', description: 'A tool', inputSchema: self::ANY_OBJECT, factory: $factory)
            ->lazyResource(uri: 'app://resource', name: 'resource', factory: $factory)
            ->lazyPrompt(name: 'prompt', factory: $factory);

        return new Client($server, $route);
    }
}
