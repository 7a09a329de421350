<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Content\EmbeddedResource;
use Petstack\Roxy\Content\ImageContent;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;

final class ResourceTest extends ApiTestCase
{
    public static function contents(): iterable
    {
        $at = ['uri' => 'app://doc', 'mimeType' => 'text/markdown'];

        return Route::cross(Route::REVISIONS, [
            'text' => ['# Title', [[...$at, 'text' => '# Title']]],
            'several blocks' => [Result::text('a')->withText('b'), [[...$at, 'text' => 'a'], [...$at, 'text' => 'b']]],
            'data' => [['id' => 1], [[...$at, 'text' => '{"id":1}']]],
            'bytes' => [Result::blob("\x00\xff"), [[...$at, 'blob' => 'AP8=']]],
            'bytes of another type' => [
                Result::blob("\x00\xff", 'image/png'),
                [[...$at, 'mimeType' => 'image/png', 'blob' => 'AP8=']],
            ],
            'an image' => [
                new ImageContent("\x00\xff", 'image/png'),
                [[...$at, 'mimeType' => 'image/png', 'blob' => 'AP8=']],
            ],
            'itself, embedded' => [new EmbeddedResource(null, 'a'), [[...$at, 'text' => 'a']]],
            'a child' => [
                new EmbeddedResource('app://doc/1', 'a', mimeType: 'text/plain'),
                [['uri' => 'app://doc/1', 'mimeType' => 'text/plain', 'text' => 'a']],
            ],
            'nothing' => [null, [[...$at, 'text' => '']]],
        ]);
    }

    /** @dataProvider contents */
    public function testWhatAHandlerReturnsBecomesContents(Route $route, mixed $returned, array $expected): void
    {
        $server = $this->server()->resource('app://doc', 'doc', static fn() => $returned, mimeType: 'text/markdown');

        self::assertSameJson(
            $expected,
            (new Client($server, $route))
                ->readResource('app://doc')
                ->blocks(),
        );
    }

    public function testTheEnvelopeGetsOnlyTextForBytes(): void
    {
        $reply = $this->serve(static fn() => Result::blob("\x00\xff"), Route::EnvelopeRaw)->readResource(
            'app://resource',
        );

        self::assertSame(['text'], array_column($reply->blocks(), 'type'));
    }

    /** @dataProvider mcpRoutes */
    public function testAMissingResourceIsNamedInTheErrorsData(Route $route): void
    {
        self::assertSame('app://missing', (new Client($this->server(), $route))->readResource('app://missing')->at(
            'error',
            'data',
            'uri',
        ));
    }
}
