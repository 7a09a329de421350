<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;

/** The requests, servers and races that several rows share. */
final class Workload
{
    public const ADD = ['name' => 'add', 'arguments' => ['a' => 2, 'b' => 3]];

    public const ROWS_SCHEMA = [
        'type' => 'object',
        'properties' => [
            'rows' => [
                'type' => 'array',
                'items' => [
                    'type' => 'object',
                    'properties' => [
                        'id' => ['type' => 'integer'],
                        'sku' => ['type' => 'string', 'pattern' => '^[A-Z]{3}-[0-9]{6}$'],
                        'name' => ['type' => 'string'],
                        'price' => ['type' => 'number', 'minimum' => 0],
                        'tags' => ['type' => 'array', 'items' => ['type' => 'string']],
                    ],
                    'required' => ['id', 'sku', 'name', 'price', 'tags'],
                    'additionalProperties' => false,
                ],
            ],
        ],
        'required' => ['rows'],
    ];

    /** @param array<string, mixed> $params */
    public static function request(string $method, array $params = [], Era $era = Era::Stateless): string
    {
        return Json::encode($era->request(1, $method, $params));
    }

    /** @param array<string, mixed> $arguments */
    public static function call(array $arguments): string
    {
        return self::request('tools/call', ['name' => 'work', 'arguments' => $arguments]);
    }

    /**
     * @param array<string, mixed> $arguments
     * @return \Closure(): string Calls the tool `work`.
     */
    public static function caller(Server $server, array $arguments): \Closure
    {
        $json = self::call($arguments);

        return static fn(): string => $server->handleRaw($json);
    }

    /**
     * A caller() of a structuredServer(), tried once to see that the arguments come back.
     *
     * @param array<string, mixed> $arguments
     * @return \Closure(): string
     */
    public static function checkedCaller(Server $server, array $arguments): \Closure
    {
        $caller = self::caller($server, $arguments);
        Race::checkReplies(
            Json::encode(json_decode($caller())->result->structuredContent ?? null),
            Json::encode($arguments),
        );

        return $caller;
    }

    /** @return array<string, string> */
    public static function addHeaders(): array
    {
        return [
            'Content-Type' => 'application/json',
            'Accept' => 'application/json, text/event-stream',
            ...Era::Stateless->headers(['method' => 'tools/call', 'params' => self::ADD]),
        ];
    }

    public static function addServer(): Server
    {
        return (new Server())->tool('add', 'Add two numbers', Catalog::ADD_SCHEMA, static fn(
            array $arguments,
            CallContext $context,
        ): Result => Result::text((string) ($arguments['a'] + $arguments['b'])));
    }

    /** @return array<string, \Closure(array<string, mixed>): string> */
    public static function plainAdd(): array
    {
        return ['add' => static fn(array $arguments): string => (string) ($arguments['a'] + $arguments['b'])];
    }

    /** @return array{rows: list<array<string, mixed>>} About 104 bytes a row. */
    public static function rows(int $count): array
    {
        $row = static fn(int $id): array => [
            'id' => $id,
            'sku' => sprintf('ABC-%06d', $id),
            'name' => "Product number {$id}",
            'price' => ($id % 500) + 0.99,
            'tags' => ['new', 'sale', 'outdoor'],
        ];

        return ['rows' => array_map($row, range(1, $count))];
    }

    /**
     * A server whose tool `work` returns its arguments, or else $data, as structured content.
     *
     * @param array<string, mixed> $schema
     */
    public static function structuredServer(array $schema, mixed $data = null): Server
    {
        return (new Server())->tool('work', 'Works', $schema, static fn(
            array $arguments,
            CallContext $context,
        ): Result => Result::text('Done')->withStructured($data ?? $arguments));
    }

    /**
     * Races structuredServer() against its plain twin.
     *
     * @param array<string, mixed> $schema
     */
    public static function raceStructured(array $schema, string $json, float $target, mixed $data = null): Outcome
    {
        $server = self::structuredServer($schema, $data);
        $handlers = [
            'work' => static fn(array $arguments): array => [
                'resultType' => 'complete',
                'content' => [['type' => 'text', 'text' => 'Done']],
                'structuredContent' => $data ?? $arguments,
                '_meta' => Plain::META,
            ],
        ];

        return Race::againstPlain(
            static fn(): string => $server->handleRaw($json),
            static fn(): string => Plain::result($handlers, $json),
            $target,
        );
    }
}
