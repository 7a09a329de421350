<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

/** JSON for tests. An instance is a piece of JSON text that encode() splices in untouched. */
final class Json implements \JsonSerializable
{
    private const FLAGS = JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION | JSON_UNESCAPED_SLASHES;

    private function __construct(
        private readonly string $text,
    ) {}

    public static function raw(string $text): self
    {
        return new self($text);
    }

    public static function encode(mixed $value): string
    {
        return preg_replace_callback(
            '/"@raw:([0-9a-f]*+)"/',
            static fn(array $match): string => hex2bin($match[1]),
            json_encode($value, self::FLAGS, 1024),
        );
    }

    public static function decode(string $json): mixed
    {
        return json_decode($json, associative: true, depth: 1024, flags: JSON_THROW_ON_ERROR);
    }

    /** Keeps {} and [] apart. */
    public static function decodeObjects(string $json): mixed
    {
        return json_decode($json, associative: false, depth: 1024, flags: JSON_THROW_ON_ERROR);
    }

    /** The text of a JSON-RPC message. With a null id it is a notification. */
    public static function message(string $method, array|object|null $params = null, int|string|null $id = 1): string
    {
        $members = ['jsonrpc' => '2.0', 'id' => $id, 'method' => $method, 'params' => $params];

        return self::encode(array_filter($members, static fn(mixed $member): bool => $member !== null));
    }

    /** The text of the proxy's envelope that stands for an MCP method. */
    public static function envelope(string $method, array $members): string
    {
        $type = match ($method) {
            'tools/list', 'resources/list', 'prompts/list' => 'discover',
            'tools/call' => 'call_tool',
            'resources/read' => 'read_resource',
            'prompts/get' => 'get_prompt',
            default => $method,
        };

        return self::encode(['session_id' => null, 'request_id' => 'request-1', 'type' => $type, ...$members]);
    }

    public function jsonSerialize(): string
    {
        return '@raw:' . bin2hex($this->text);
    }
}
