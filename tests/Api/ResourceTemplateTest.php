<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\ResourceTemplate;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;

final class ResourceTemplateTest extends ApiTestCase
{
    public static function uris(): iterable
    {
        return Route::cross(Route::DIALECTS, [
            'a simple variable' => ['app://users/{id}', 'app://users/42', ['id' => '42']],
            'percent-encoding' => ['app://users/{id}', 'app://users/a%20%C3%A9%2Fb+c', ['id' => 'a é/b+c']],
            'decoding happens once' => ['app://users/{id}', 'app://users/%252e%252e', ['id' => '%2e%2e']],
            'a suffix' => ['app://docs/{name}.json', 'app://docs/v1.2.json', ['name' => 'v1.2']],
            'a path' => ['file://projects/{+path}', 'file://projects/a/b', ['path' => 'a/b']],
            'a path before a literal' => ['app://{+path}/raw', 'app://a/raw/b/raw', ['path' => 'a/raw/b']],
            'a path before a query' => ['app://{+path}{?rev}', 'app://a/b?rev=2', ['path' => 'a/b', 'rev' => '2']],
            'dots that are no segment' => ['app://{+path}', 'app://a..b/...', ['path' => 'a..b/...']],
            'segments' => ['app://tree{/a,b}', 'app://tree/x/y', ['a' => 'x', 'b' => 'y']],
            'an absent segment' => ['app://tree{/a}', 'app://tree', []],
            'exploded segments' => ['app://tree{/parts*}', 'app://tree/x/y', ['parts' => ['x', 'y']]],
            'a query' => ['app://find{?q,page}', 'app://find?q=a%26b&page=2', ['q' => 'a&b', 'page' => '2']],
            'a query in another order' => ['app://find{?q,page}', 'app://find?page=2&q=a', ['q' => 'a', 'page' => '2']],
            'part of a query' => ['app://find{?q,page}', 'app://find?page=2', ['page' => '2']],
            'no query' => ['app://find{?q,page}', 'app://find', []],
            'dots in a query' => ['app://find{?q}', 'app://find?q=..', ['q' => '..']],
            'an exploded query' => ['app://find{?tag*}', 'app://find?tag=a&tag=b', ['tag' => ['a', 'b']]],
            'a fragment' => ['app://doc{#part}', 'app://doc#a/b', ['part' => 'a/b']],
            'a slash in a simple variable' => ['app://users/{id}', 'app://users/4/2', null],
            'another prefix' => ['app://users/{id}', 'my-app://users/42', null],
            'a longer URI' => ['app://users/{id}/name', 'app://users/42/names', null],
            'a literal dot' => ['app://a.b/{id}', 'app://aXb/1', null],
            'a parent segment' => ['app://{+path}', 'app://a/../b', null],
            'an encoded parent segment' => ['app://{+path}', 'app://a/%2E%2e/b', null],
            'a parent behind an encoded slash' => ['app://files/{name}', 'app://files/..%2Fb', null],
            'a parent among segments' => ['app://tree{/parts*}', 'app://tree/a/..', null],
            'a NUL byte' => ['app://files/{name}', 'app://files/a%00.txt', null],
        ]);
    }

    /** @dataProvider uris */
    public function testAUriGivesItsVariablesOrIsNotFound(
        Route $route,
        string $template,
        string $uri,
        ?array $variables,
    ): void {
        $server = $this->server()->resourceTemplate($template, 'template', static fn(string $uri, array $variables) => [
            $uri,
            $variables,
        ]);

        $reply = (new Client($server, $route))->readResource($uri);

        if ($variables === null) {
            $reply->refusal($route->isStateless() ? -32602 : -32002, 404);

            return;
        }
        self::assertSameJson([$uri, $variables], $reply->text());
    }

    public function testAResourceComesBeforeTemplatesAndTemplatesInTheirOrder(): void
    {
        $subclass = new class('app://{+rest}', 'rest', mimeType: 'text/plain') extends ResourceTemplate {
            public function read(string $uri, array $variables, CallContext $context): Result
            {
                return Result::text($variables['rest']);
            }
        };
        $client = new Client(
            $this
                ->server()
                ->resourceTemplate('app://users/{id}', 'user', static fn() => 'user')
                ->addResourceTemplate($subclass)
                ->resource('app://users/me', 'me', static fn() => 'me'),
        );

        self::assertSame('me', $client->readResource('app://users/me')->text());
        self::assertSame('user', $client->readResource('app://users/7')->text());
        self::assertSameJson(
            [['uri' => 'app://a/b', 'mimeType' => 'text/plain', 'text' => 'a/b']],
            $client->readResource('app://a/b')->blocks(),
        );
    }

    public function testMatchingDoesNotBacktrackWithoutEnd(): void
    {
        $server = $this->server()->resourceTemplate(
            'app://{+a}/{+b}/{+c}/{+d}/{+e}/x{f}/end',
            'greedy',
            static fn() => 'matched',
        );

        (new Client($server))
            ->readResource('app://' . str_repeat('a/', 20_000) . 'end')
            ->error(-32602);
    }
}
