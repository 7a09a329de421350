<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Petstack\Roxy\HttpRequest;

final class Http
{
    /** @param array<string, string|list<string>|null> $headers Replace the usual ones; null leaves one out. */
    public static function request(string $method, array $headers = [], string $body = ''): HttpRequest
    {
        $headers += ['Host' => 'mcp.example.test', 'Accept' => 'application/json, text/event-stream'];

        return new HttpRequest(
            $method,
            array_filter($headers, static fn(mixed $value): bool => $value !== null),
            $body,
        );
    }

    public static function post(string $body, array $headers = []): HttpRequest
    {
        return self::request('POST', $headers + ['Content-Type' => 'application/json'], $body);
    }

    /** @return array<string, string|null> The headers in which a 2026-07-28 client repeats its request. */
    public static function mirroring(?string $method, array $params): array
    {
        $name = $params['name'] ?? $params['uri'] ?? $params['taskId'] ?? null;
        $isNamed =
            is_string($name)
            && preg_match('~^(tools/call|resources/read|prompts/get|tasks/\w+)$~D', (string) $method) === 1;

        return ['Mcp-Method' => $method, 'Mcp-Name' => $isNamed ? self::headerValue($name) : null];
    }

    /** A header's value for any text, as the 2026-07-28 revision encodes it. */
    public static function headerValue(string $text): string
    {
        return preg_match('/^[!-~]+$/D', $text) === 1 ? $text : '=?base64?' . base64_encode($text) . '?=';
    }
}
