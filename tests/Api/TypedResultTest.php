<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Content\TextContent;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Typed\Line;
use Petstack\Roxy\Tests\Support\Typed\Size;
use Petstack\Roxy\Tests\Support\Typed\Tree;

final class TypedResultTest extends ApiTestCase
{
    public static function results(): iterable
    {
        $line = '{"sku":"ab","quantity":1,"colour":null}';
        yield 'string' => [#[AsTool('tool')] static fn(): string => 'hi', null, 'hi'];
        yield 'block' => [#[AsTool('tool')] static fn(): TextContent => new TextContent('hi'), null, 'hi'];
        yield 'result' => [#[AsTool('tool')] static fn(): Result => Result::text('hi'), null, 'hi'];
        yield 'nothing' => [
            #[AsTool('tool')]
            static function (): void {},
            null,
            '',
        ];
        yield 'bare array' => [#[AsTool('tool')] static fn(): array => ['a' => Size::Small], null, '{"a":"Small"}'];
        yield 'scalar' => [#[AsTool('tool')] static fn(): int => 5, 'integer', '5'];
        yield 'object' => [#[AsTool('tool')] static fn(): Line|Result => new Line('ab'), 'object', $line];
        yield 'recursive' => [
            #[AsTool('tool')] static fn(): Tree => new Tree(0.5),
            'object',
            '{"weight":0.5,"children":[],"graft":null}',
        ];
        yield 'list' => [
            /** @return list<Line> */ #[AsTool('tool')] static fn(): array => [new Line('ab')],
            'array',
            "[{$line}]",
        ];
        yield 'null' => [#[AsTool('tool')] static fn(): ?Line => null, 'anyOf', 'null'];
        yield 'date' => [
            #[AsTool('tool')] static fn(): \DateTimeInterface => new \DateTime('2026-01-31 09:30 +01:00'),
            'string',
            '"2026-01-31T09:30:00+01:00"',
        ];
    }

    /** @dataProvider results */
    public function testTheReturnTypeGivesTheOutputSchema(\Closure $tool, ?string $type, string $text): void
    {
        $server = $this->server()->register($tool);
        $schema = $server->registry()->tool('tool')->outputSchema;

        self::assertSame($type, $schema === null ? null : $schema['type'] ?? array_key_first($schema));
        foreach (Route::REVISIONS as $route) {
            $client = new Client($server, $route);
            self::assertCount(1, $client->list('tools'));
            self::assertSame($text, $client->callTool()->text());
        }
    }

    public function testOnlyPublicPropertiesAreDescribed(): void
    {
        $tool = $this
            ->server()
            ->register(#[AsTool('tool')] static fn(): Line => new Line('ab'))
            ->registry()
            ->tool('tool');

        self::assertSame(['sku', 'quantity', 'colour'], array_keys($tool->outputSchema['properties']));
    }

    public function testAResultThatBreaksItsTypeIsNotSent(): void
    {
        $client = new Client($this->server()->register(#[AsTool('tool')] static fn(): Line => new Line('ab', 500)));

        self::assertMentions($client->callTool()->toolError(), 'outputSchema');
    }

    public function testAGeneratorIsRefused(): void
    {
        $register = fn() => $this->server()->register(#[AsTool('tool')] static fn(): \Generator => yield 1);

        self::assertThrows(\InvalidArgumentException::class, $register, 'Generator');
    }
}
