<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Content\AudioContent;
use Petstack\Roxy\Content\Content;
use Petstack\Roxy\Content\EmbeddedResource;
use Petstack\Roxy\Content\ImageContent;
use Petstack\Roxy\Content\ResourceLink;
use Petstack\Roxy\Content\TextContent;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

final class ContentTest extends ApiTestCase
{
    private const BYTES = "\x89\x00\xff";

    public static function blocks(): iterable
    {
        $base64 = base64_encode(self::BYTES);
        $audience = ['audience' => ['user'], 'priority' => 0.5];

        return Route::cross([...Route::REVISIONS, Route::EnvelopeRaw], [
            'annotated text' => [
                new TextContent('a', $audience),
                '2024-11-05',
                ['type' => 'text', 'text' => 'a', 'annotations' => $audience],
                'a',
            ],
            'text with meta' => [
                new TextContent('a', meta: ['id' => 1]),
                '2025-06-18',
                ['type' => 'text', 'text' => 'a', '_meta' => ['id' => 1]],
                'a',
            ],
            'an image' => [
                new ImageContent(self::BYTES, 'image/png'),
                '2024-11-05',
                ['type' => 'image', 'data' => $base64, 'mimeType' => 'image/png'],
                'image/png',
            ],
            'audio' => [
                new AudioContent(self::BYTES, 'audio/wav'),
                '2025-03-26',
                ['type' => 'audio', 'data' => $base64, 'mimeType' => 'audio/wav'],
                'audio/wav',
            ],
            'embedded text' => [
                new EmbeddedResource('app://a', 'words', mimeType: 'text/plain'),
                '2024-11-05',
                [
                    'type' => 'resource',
                    'resource' => ['uri' => 'app://a', 'mimeType' => 'text/plain', 'text' => 'words'],
                ],
                'words',
            ],
            'embedded bytes' => [
                new EmbeddedResource('app://a', blob: self::BYTES),
                '2024-11-05',
                ['type' => 'resource', 'resource' => ['uri' => 'app://a', 'blob' => $base64]],
                'app://a',
            ],
        ]);
    }

    /** @dataProvider blocks */
    public function testABlockIsSentAsItIsOrElseAsText(
        Route $route,
        Content $block,
        string $since,
        array $expected,
        string $fallback,
    ): void {
        $client = $this->serve(static fn() => $block, $route);

        foreach ([$client->callTool(), $client->getPrompt('prompt')] as $reply) {
            if ($route->since($since)) {
                self::assertSameJson([$expected], $reply->blocks());
                continue;
            }
            self::assertSame(['text'], array_column($reply->blocks(), 'type'));
            self::assertMentions($reply->text(), $fallback);
        }
    }

    /** @dataProvider revisions */
    public function testALinkBecomesTextBeforeJune2025(Route $route): void
    {
        $fields = [
            'uri' => 'app://a',
            'name' => 'a',
            'title' => 'A',
            'description' => 'First',
            'mimeType' => 'text/plain',
            'size' => 3,
        ];
        $reply = $this->serve(static fn() => new ResourceLink(...$fields), $route)->callTool();

        if ($route->since('2025-06-18')) {
            self::assertSameJson([['type' => 'resource_link', ...$fields]], $reply->blocks());

            return;
        }
        self::assertMentions($reply->text(), 'app://a');
    }

    public function testBlocksGiveTheirArrays(): void
    {
        self::assertSame(['type' => 'text', 'text' => 'a'], (new TextContent('a'))->toArray());
        self::assertSame(
            ['type' => 'resource_link', 'uri' => 'app://a', 'name' => 'a'],
            (new ResourceLink('app://a', 'a'))->toArray(),
        );
        self::assertSame(base64_encode(self::BYTES), (new ImageContent(self::BYTES, 'image/png'))->toArray()['data']);
    }

    /** @dataProvider dialects */
    public function testABlockOfTheUsersOwnClassIsSentLikeTheOneItImitates(Route $route): void
    {
        foreach ([new TextContent('a'), new ResourceLink('app://a', 'a', mimeType: 'text/plain')] as $native) {
            self::assertSame(
                $this
                    ->serve(static fn() => $native, $route)
                    ->callTool()
                    ->blocks(),
                $this
                    ->serve(static fn() => Result::content(self::block($native->toArray())), $route)
                    ->callTool()
                    ->blocks(),
            );
        }
    }

    /**
     * @testWith [[]]
     *           [{"type": "poem"}]
     *           [{"type": "text"}]
     *           [{"type": "resource_link", "uri": 7}]
     */
    public function testAMalformedBlockIsNeverSent(array $members): void
    {
        $this
            ->serve(static fn() => self::block($members))
            ->callTool()
            ->internalError();

        self::assertMentions($this->log->text(), 'toArray');
    }

    public function testALargeImageArrivesWhole(): void
    {
        $bytes = random_bytes(5_000_000);
        $reply = Route::Raw->deliver(
            $this->serve(static fn() => new ImageContent($bytes, 'image/png'))->server,
            Json::message('tools/call', ['name' => 'tool']),
        );

        self::assertSame(md5($bytes), md5(base64_decode($reply->blocks()[0]['data'], true)));
    }

    private static function block(array $members): Content
    {
        return new class($members) implements Content {
            public function __construct(
                private readonly array $members,
            ) {}

            public function toArray(): array
            {
                return $this->members;
            }
        };
    }
}
