<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CacheHint;
use Petstack\Roxy\Content\Message;
use Petstack\Roxy\Content\ResourceLink;
use Petstack\Roxy\Content\TextContent;
use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tool;

/** Native methods take their arguments as methods written in PHP do. */
final class ParameterTest extends ApiTestCase
{
    public static function values(): iterable
    {
        $stringable = new \SplFileInfo('stringable');
        $values = [
            'int' => 7,
            'whole float' => 7.0,
            'numeric string' => '7',
            'word' => 'seven',
            'bool' => true,
            'array' => [7],
            'object' => new \stdClass(),
            'stringable' => $stringable,
        ];
        foreach ($values as $name => $value) {
            yield $name => [$value];
        }
    }

    /** @dataProvider values */
    public function testStrictAndWeakTypingMatchPhp(mixed $value): void
    {
        $pairs = [
            [static fn(string $text) => $text, TextContent::class, 'text', []],
            [static fn(int $ttlMs) => $ttlMs, CacheHint::class, 'ttlMs', []],
            // @mago-expect lint:no-boolean-flag-parameter
            [static fn(bool $public) => $public, CacheHint::class, 'public', []],
            [static fn(?string $title) => $title, PromptArgument::class, 'title', ['name' => 'who']],
            [static fn(?int $size) => $size, ResourceLink::class, 'size', ['uri' => 'app://a', 'name' => 'a']],
        ];
        foreach ($pairs as [$model, $class, $name, $others]) {
            $arguments = [$name => $value, ...$others];
            self::assertSame(
                self::outcome(static fn() => $model($value)),
                self::outcome(static fn() => (new $class(...$arguments))->{$name}),
                "Strict {$name}",
            );
            // A call made by reflection is weakly typed.
            self::assertSame(
                self::outcome(static fn() => (new \ReflectionFunction($model))->invoke($value)),
                self::outcome(static fn() => (new \ReflectionClass($class))->newInstanceArgs($arguments)->{$name}),
                "Weak {$name}",
            );
        }
    }

    public static function wrongCalls(): array
    {
        return [
            'too few' => [static fn() => new Tool('tool'), \ArgumentCountError::class, 'Tool::__construct()'],
            'too many' => [static fn() => Result::text('a', 'b'), \ArgumentCountError::class, 'Result::text()'],
            'a gap among named ones' => [
                static fn() => new Tool(name: 'tool', inputSchema: []),
                \ArgumentCountError::class,
                '$description',
            ],
            'an unknown name' => [static fn() => new Server(colour: 'red'), \Error::class, '$colour'],
            'null' => [static fn() => Result::text(null), \TypeError::class, '$text'],
            'not an array' => [static fn() => new Tool('tool', 'A tool', '{}'), \TypeError::class, '$inputSchema'],
            'not callable' => [static fn() => new Prompt('prompt', 'no_such_function'), \TypeError::class, '$handler'],
            'another class' => [
                static fn() => (new Server())->addTool(new Prompt('prompt')),
                \TypeError::class,
                '$tool',
            ],
            'not a logger' => [static fn() => new Server(logger: new \stdClass()), \TypeError::class, '$logger'],
            'not a transport' => [static fn() => new Server('shop'), \TypeError::class, '$transport'],
            'a variadic' => [static fn() => Result::content(new TextContent('a'), 'b'), \TypeError::class, '#2'],
            'a union' => [static fn() => Message::user(7), \TypeError::class, '$content'],
        ];
    }

    /** @dataProvider wrongCalls */
    public function testAWrongCallNamesItsFault(\Closure $call, string $class, string $word): void
    {
        self::assertThrows($class, $call, $word);
    }

    public function testNamedArgumentsComeInAnyOrderAndSkipDefaults(): void
    {
        $tool = new Tool(meta: ['a' => 1], inputSchema: self::ANY_OBJECT, description: 'A tool', name: 'tool');

        self::assertSame(
            [
                'name' => 'tool',
                'description' => 'A tool',
                'inputSchema' => self::ANY_OBJECT,
                'title' => null,
                'outputSchema' => null,
                'annotations' => null,
                'icons' => null,
                'meta' => ['a' => 1],
                'scopes' => null,
                'rateLimit' => null,
            ],
            get_object_vars($tool),
        );
        self::assertSame(
            ['method' => 'POST', 'headers' => [], 'body' => 'x', 'path' => ''],
            get_object_vars(new HttpRequest(body: 'x', method: 'POST')),
        );
    }

    public function testBlocksSpreadFromAnArrayWithKeysAreKept(): void
    {
        $result = Result::content(...['first' => new TextContent('a'), 'second' => new TextContent('b')]);

        self::assertSame(['a', 'b'], array_column($result->toArray()['content'], 'text'));
    }

    private static function outcome(\Closure $call): mixed
    {
        try {
            return $call();
        } catch (\TypeError) {
            return \TypeError::class;
        }
    }
}
