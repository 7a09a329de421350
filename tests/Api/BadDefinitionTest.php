<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CacheHint;
use Petstack\Roxy\Content\EmbeddedResource;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Provider\Provider;
use Petstack\Roxy\Resource;
use Petstack\Roxy\ResourceTemplate;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tool;

/** A mistake in a definition is reported where it is made, with what to change. */
final class BadDefinitionTest extends ApiTestCase
{
    public static function clashesAndGaps(): array
    {
        $run = static fn() => null;

        return [
            'a duplicate tool' => [
                static fn(Server $server) => $server->tool('tool', 'Again', [], $run),
                'tool',
                'already',
            ],
            'a duplicate lazy tool' => [
                static fn(Server $server) => $server->lazyTool('tool', 'Again', [], $run),
                'already',
            ],
            'a duplicate resource' => [
                static fn(Server $server) => $server->resource('app://resource', 'other', $run),
                'app://resource',
                'already',
            ],
            'a duplicate prompt' => [static fn(Server $server) => $server->prompt('prompt', $run), 'prompt', 'already'],
            'a duplicate template' => [
                static fn(Server $server) => $server->resourceTemplate('a:{b}', 'b', $run)->resourceTemplate(
                    'a:{b}',
                    'c',
                    $run,
                ),
                'a:{b}',
                'already',
            ],
            'a tool with no handler' => [
                static fn(Server $server) => $server->addTool(new Tool('idle', 'Idle', [])),
                'idle',
                'handler',
                'call()',
            ],
            'a subclass with no override' => [
                static fn(Server $server) => $server->addTool(new class('idle', 'Idle', []) extends Tool {}),
                'handler',
                'call()',
            ],
            'a resource with no handler' => [
                static fn(Server $server) => $server->addResource(new Resource('app://idle', 'idle')),
                'handler',
                'read()',
            ],
            'a template with no handler' => [
                static fn(Server $server) => $server->addResourceTemplate(new ResourceTemplate('a:{b}', 'b')),
                'handler',
                'read()',
            ],
            'a prompt with no handler' => [
                static fn(Server $server) => $server->addPrompt(new Prompt('idle')),
                'handler',
                'get()',
            ],
        ];
    }

    public static function badValues(): array
    {
        $run = static fn() => null;

        return [
            'a tool with no name' => [static fn(Server $server) => $server->tool('', 'Nameless', [], $run), 'name'],
            'a prompt with no name' => [static fn(Server $server) => $server->prompt('', $run), 'name'],
            'a resource with no URI' => [static fn(Server $server) => $server->resource('', 'name', $run), 'uri'],
            'an input schema for a list' => [
                static fn(Server $server) => $server->tool('list', 'List', ['type' => 'array'], $run),
                'inputSchema',
                'object',
            ],
            'a prompt argument of another type' => [
                static fn(Server $server) => $server->prompt('ask', $run, arguments: ['who']),
                'PromptArgument',
            ],
            'a prompt argument twice' => [static fn(Server $server) => $server->prompt('ask', $run, arguments: [
                    new PromptArgument('who'),
                    new PromptArgument('who'),
                ]), 'who'],
            'a completion of no argument' => [
                static fn(Server $server) => $server->prompt('ask', $run, completions: ['typo' => ['a']]),
                'typo',
            ],
            'a completion of no variable' => [
                static fn(Server $server) => $server->resourceTemplate('a:{b}', 'b', $run, completions: ['typo' => [
                    'a',
                ]]),
                'typo',
            ],
            'a completion of another type' => [
                static fn(Server $server) => $server->resourceTemplate('a:{b}', 'b', $run, completions: ['b' => 7]),
                'completion',
            ],
            'a prefix modifier' => [
                static fn(Server $server) => $server->resourceTemplate('a:{b:3}', 'b', $run),
                'prefix',
            ],
            'an icon with no source' => [
                static fn(Server $server) => $server->tool('icon', 'Icon', [], $run, icons: [['sizes' => ['any']]]),
                'src',
            ],
            'a provider of nothing' => [
                static fn(Server $server) => $server->addProvider(new class implements Provider {}),
                'ToolProvider',
            ],
            'a negative time to live' => [static fn() => new CacheHint(-1), 'ttlMs'],
            'a resource with text and bytes' => [
                static fn() => new EmbeddedResource('app://a', 'text', 'bytes'),
                'text',
                'blob',
            ],
            'a resource with neither' => [static fn() => new EmbeddedResource('app://a'), 'text', 'blob'],
            'several asks, but none' => [static fn() => Result::ask([]), 'ask'],
            'an ask that is content' => [static fn() => Result::ask([Result::text('a')]), 'elicit'],
            'an ask with its own context' => [static fn() => Result::ask([Result::roots(context: 1)]), 'context'],
            'two asks with one key' => [
                static fn() => Result::ask([Result::roots(key: 'same'), Result::roots(key: 'same')]),
                'same',
            ],
        ];
    }

    /**
     * @dataProvider clashesAndGaps
     * @dataProvider badValues
     */
    public function testAMistakeThrowsAndLeavesTheServerWorking(\Closure $mistake, string ...$words): void
    {
        $client = $this->serve(static fn() => 'ok');

        self::assertThrows(\InvalidArgumentException::class, static fn() => $mistake($client->server), ...$words);
        self::assertSame(['tool'], array_column($client->list('tools'), 'name'));
        self::assertSame('ok', $client->callTool()->text());
    }

    /**
     * @testWith ["secret", "fifteen bytes.."]
     *           ["pageSize", 0]
     *           ["maxMessageBytes", 0]
     *           ["maxDepth", 0]
     *           ["maxBatchLength", -1]
     *           ["maxStreams", -1]
     *           ["inputTimeout", 0]
     *           ["allowedOrigins", [7]]
     *           ["allowedOrigins", ["app.example"]]
     *           ["allowedOrigins", ["https://app.example/path"]]
     *           ["icons", ["icon.png"]]
     */
    public function testABadOptionIsNamed(string $option, mixed $value): void
    {
        self::assertThrows(
            \InvalidArgumentException::class,
            static fn() => new Server(...[$option => $value]),
            $option,
        );
    }
}
