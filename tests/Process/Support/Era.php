<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** The two ways of speaking MCP, by their newest revision. */
enum Era: string
{
    case Stateless = '2026-07-28';
    case Handshake = '2025-11-25';

    /**
     * @param array<string, mixed> $params
     * @param array<string, mixed> $capabilities The handshake era declares them in `initialize` instead.
     * @return array<string, mixed>
     */
    public function request(int|string $id, string $method, array $params = [], array $capabilities = []): array
    {
        if ($this === self::Stateless) {
            $params['_meta'] = [
                'io.modelcontextprotocol/protocolVersion' => $this->value,
                'io.modelcontextprotocol/clientInfo' => ['name' => 'test', 'version' => '1.0.0'],
                'io.modelcontextprotocol/clientCapabilities' => (object) $capabilities,
                ...($params['_meta'] ?? []),
            ];
        }

        return ['jsonrpc' => '2.0', 'id' => $id, 'method' => $method, 'params' => (object) $params];
    }

    /**
     * The HTTP headers that go with a message.
     *
     * @param array<string, mixed> $message
     * @return array<string, string>
     */
    public function headers(array $message): array
    {
        $headers = ['MCP-Protocol-Version' => $this->value];
        if ($this === self::Stateless) {
            $params = (array) ($message['params'] ?? []);
            $headers['Mcp-Method'] = $message['method'] ?? null;
            $headers['Mcp-Name'] = $params['name'] ?? $params['uri'] ?? $params['taskId'] ?? null;
        }

        return array_filter($headers, is_string(...));
    }
}
