<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Content\ResourceLink;
use Petstack\Roxy\Content\TextContent;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Route;

final class ResultTest extends ApiTestCase
{
    public static function results(): array
    {
        $text = static fn(string ...$texts): array => array_map(static fn(string $each): array => [
            'type' => 'text',
            'text' => $each,
        ], $texts);
        $link = ['type' => 'resource_link', 'uri' => 'app://1', 'name' => 'one'];

        return [
            'text' => [static fn() => Result::text('a'), ['content' => $text('a')]],
            'blocks' => [
                static fn() => Result::content(new TextContent('a'), new TextContent('b')),
                ['content' => $text('a', 'b')],
            ],
            'no blocks' => [static fn() => Result::content(...[]), ['content' => []]],
            'empty' => [static fn() => clone Result::empty(), ['content' => []]],
            'an error' => [
                static fn() => Result::error(code: 409, message: 'Taken'),
                ['error' => ['code' => 409, 'message' => 'Taken']],
            ],
            'a link' => [
                static fn() => Result::empty()->withContent(new ResourceLink('app://1', 'one')),
                ['content' => [$link]],
            ],
            'a chain' => [
                static fn() => Result::text('a')
                    ->withText('b')
                    ->withResourceLink(
                        uri: 'app://1',
                        name: 'one',
                        title: 'One',
                        description: 'First',
                        mimeType: 'text/plain',
                    )
                    ->withStructured(['id' => 42]),
                [
                    'content' => [
                        ...$text('a', 'b'),
                        [...$link, 'title' => 'One', 'description' => 'First', 'mime_type' => 'text/plain'],
                    ],
                    'structured_content' => ['id' => 42],
                ],
            ],
            'data alone' => [
                static fn() => Result::empty()->withStructured(['id' => 1])->withStructured(['id' => 2]),
                ['content' => $text('{"id":2}'), 'structured_content' => ['id' => 2]],
            ],
        ];
    }

    /** @dataProvider results */
    public function testToArrayIsTheEnvelopeReply(\Closure $build, array $expected): void
    {
        self::assertSameJson($expected, $build()->toArray());
        self::assertSameJson($expected, $this->serve($build, Route::EnvelopeRaw)->callTool()->body);
    }

    public function testToArrayShowsAnAskWithItsPlainContext(): void
    {
        $ask = ['message' => 'Name?', 'schema' => self::NAME_FORM];

        self::assertSame(['elicit' => $ask], Result::elicit(...$ask)->toArray());
        self::assertSame(
            ['elicit' => [...$ask, 'context' => ['step' => 1]]],
            Result::elicit(...$ask, context: ['step' => 1])->toArray(),
        );
    }

    public static function additions(): array
    {
        return [
            'withText' => [static fn(Result $result) => $result->withText('b')],
            'withContent' => [static fn(Result $result) => $result->withContent(new TextContent('b'))],
            'withResourceLink' => [static fn(Result $result) => $result->withResourceLink('app://1', 'one')],
            'withStructured' => [static fn(Result $result) => $result->withStructured(['id' => 1])],
            'withMeta' => [static fn(Result $result) => $result->withMeta(['id' => 1])],
        ];
    }

    /** @dataProvider additions */
    public function testAnAdditionMakesACopyAndNeedsContent(\Closure $add): void
    {
        $original = Result::text('a');
        $client = $this->serve(static fn() => $original);
        $before = $client->callTool()->result();

        self::assertNotSame($original, $add($original));
        self::assertSame($before, $client->callTool()->result());
        self::assertThrows(\LogicException::class, static fn() => $add(Result::error(400, 'No')));
        self::assertThrows(\LogicException::class, static fn() => $add(Result::roots()));
    }

    public static function plainValues(): iterable
    {
        return Route::cross(Route::cases(), [
            'a string' => ['hello', ['hello']],
            'an empty string' => ['', ['']],
            'null' => [null, []],
            'a block' => [new TextContent('hello'), ['hello']],
            'an array' => [['id' => 1], ['{"id":1}']],
            'an object' => [(object) ['id' => 1], ['{"id":1}']],
        ]);
    }

    /** @dataProvider plainValues */
    public function testAPlainValueStandsForAResult(Route $route, mixed $value, array $texts): void
    {
        self::assertSame($texts, array_column(
            $this
                ->serve(static fn() => $value, $route)
                ->callTool()
                ->blocks(),
            'text',
        ));
    }

    /** @dataProvider mcpRoutes */
    public function testMetaIsSentBesideTheServersOwn(Route $route): void
    {
        $client = $this->serve(static fn() => Result::text('a')->withMeta(['com.example/cost' => 3]), $route);

        foreach (self::calls() as $call) {
            $meta = $client->request(...$call)->result()['_meta'];
            self::assertSame(3, $meta['com.example/cost']);
            self::assertSame($route->isStateless(), array_key_exists('io.modelcontextprotocol/serverInfo', $meta));
        }
    }
}
