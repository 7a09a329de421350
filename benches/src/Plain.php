<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

/**
 * The baseline: json_decode, an array lookup, the closure and json_encode, checking nothing.
 * Each reply has a method of its own, with no shared steps, so that none pays for a branch or a call.
 */
final class Plain
{
    public const META = ['io.modelcontextprotocol/serverInfo' => ['name' => 'roxy', 'version' => '1.0.0']];
    public const FLAGS = JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES;

    /** @param array<string, \Closure(array<string, mixed>): string> $handlers */
    public static function text(array $handlers, string $json): string
    {
        $request = \json_decode($json, true);
        $text = $handlers[$request['params']['name']]($request['params']['arguments']);

        return \json_encode([
            'jsonrpc' => '2.0',
            'id' => $request['id'],
            'result' => [
                'resultType' => 'complete',
                'content' => [['type' => 'text', 'text' => $text]],
                '_meta' => self::META,
            ],
        ], self::FLAGS);
    }

    /** @param array<string, \Closure(array<string, mixed>): array<string, mixed>> $handlers Return the whole result. */
    public static function result(array $handlers, string $json): string
    {
        $request = \json_decode($json, true);
        $result = $handlers[$request['params']['name']]($request['params']['arguments']);

        return \json_encode(['jsonrpc' => '2.0', 'id' => $request['id'], 'result' => $result], self::FLAGS);
    }

    /** @param list<array<string, mixed>> $tools */
    public static function toolList(array $tools, string $json): string
    {
        $result = [
            'resultType' => 'complete',
            'tools' => $tools,
            'ttlMs' => 0,
            'cacheScope' => 'private',
            '_meta' => self::META,
        ];

        return \json_encode([
            'jsonrpc' => '2.0',
            'id' => \json_decode($json, true)['id'],
            'result' => $result,
        ], self::FLAGS);
    }
}
