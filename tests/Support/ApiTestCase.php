<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Petstack\Roxy\Server;
use PHPUnit\Framework\TestCase;

abstract class ApiTestCase extends TestCase
{
    protected const ANY_OBJECT = ['type' => 'object'];

    protected const NAME_FORM = [
        'type' => 'object',
        'properties' => ['name' => ['type' => 'string']],
        'required' => ['name'],
    ];

    protected RecordingLogger $log;

    /** @var list<array> The arguments of each call to the tool of serveSchema(). */
    protected array $received = [];

    /** Removed after the test. */
    protected string $scratch;

    public static function routes(): iterable
    {
        return Route::cross(Route::cases());
    }

    public static function dialects(): iterable
    {
        return Route::cross(Route::DIALECTS);
    }

    public static function mcpRoutes(): iterable
    {
        return Route::cross(Route::MCP);
    }

    public static function revisions(): iterable
    {
        return Route::cross(Route::REVISIONS);
    }

    public static function handshakes(): iterable
    {
        return Route::cross(Route::HANDSHAKES);
    }

    protected function setUp(): void
    {
        $this->log = new RecordingLogger();
        $this->scratch = sys_get_temp_dir() . '/roxy-test-' . bin2hex(random_bytes(8));
        mkdir($this->scratch, 0o700);
    }

    protected function tearDown(): void
    {
        Files::remove($this->scratch);
    }

    /** Servers of one test share their state directory, like the processes of one application. */
    protected function server(mixed ...$options): Server
    {
        return MemoryTransport::server(
            ...$options + ['logger' => $this->log, 'stateDir' => "{$this->scratch}/state", 'inputTimeout' => 5],
        );
    }

    /** A client of a server whose tool `tool`, resource `app://resource` and prompt `prompt` share a handler. */
    protected function serve(callable $handler, Route $route = Route::Raw, mixed ...$options): Client
    {
        $server = $this
            ->server(...$options)
            ->tool('tool', 'A tool', self::ANY_OBJECT, $handler)
            ->resource('app://resource', 'resource', $handler)
            ->prompt('prompt', $handler);

        return new Client($server, $route);
    }

    /** A client of a server whose tool `tool` records its arguments in $this->received. */
    protected function serveSchema(array $inputSchema, Route $route = Route::Raw, mixed ...$options): Client
    {
        $record = function (array $arguments): string {
            $this->received[] = $arguments;

            return 'ok';
        };

        return new Client($this->server(...$options)->tool('tool', 'A tool', $inputSchema, $record), $route);
    }

    /** @return array<string, array{string, array}> The method and params that reach each handler of serve(). */
    protected static function calls(): array
    {
        return [
            'tool' => ['tools/call', ['name' => 'tool']],
            'resource' => ['resources/read', ['uri' => 'app://resource']],
            'prompt' => ['prompts/get', ['name' => 'prompt']],
        ];
    }

    /** An object schema with one optional property, `value`. */
    protected static function holding(array|object|bool $schema): array
    {
        return ['type' => 'object', 'properties' => ['value' => $schema]];
    }

    protected static function assertMentions(string $text, string ...$words): void
    {
        foreach ($words as $word) {
            self::assertStringContainsStringIgnoringCase($word, $text);
        }
    }

    /** Compares as JSON, in which {} and [] differ and the order of members does not matter. */
    protected static function assertSameJson(string|array $expected, string|array $actual): void
    {
        $text = static fn(string|array $json): string => is_string($json) ? $json : Json::encode($json);
        self::assertJsonStringEqualsJsonString($text($expected), $text($actual));
    }

    /** @param class-string<\Throwable> $class */
    protected static function assertThrows(string $class, callable $action, string ...$words): \Throwable
    {
        try {
            $action();
        } catch (\Throwable $thrown) {
            self::assertSame($class, $thrown::class, $thrown->getMessage());
            self::assertMentions($thrown->getMessage(), ...$words);

            return $thrown;
        }
        self::fail("Expected {$class}.");
    }
}
