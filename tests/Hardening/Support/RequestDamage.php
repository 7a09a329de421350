<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\RandomJson;

/** Damages a message, and the HTTP headers that go with it. */
final class RequestDamage
{
    private const HEADERS = [
        'Origin' => ['https://app.example.test', 'http://localhost:3000', 'null', 'https://other.example.test'],
        'Host' => ['localhost', '[::1]:80', 'mcp.example.test'],
        'Accept' => ['*/*', 'application/json', 'text/event-stream', 'application/json;q=0'],
        'Content-Type' => ['application/json; charset=utf-8', 'text/plain'],
        'Authorization' => ['Bearer a-token-of-some-length', 'Basic YTpi'],
        'MCP-Protocol-Version' => ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'],
        'Mcp-Method' => ['tools/call', 'ping'],
        'Mcp-Name' => ['tool', '=?base64?dG9vbA==?='],
        'Mcp-Param-Region' => ['eu', '=?base64?ZXU=?='],
        'Access-Control-Request-Headers' => ['mcp-name, authorization'],
        'Last-Event-ID' => ['1'],
        'traceparent' => ['00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01'],
    ];

    public function __construct(
        private readonly RandomJson $random,
        private readonly Mutator $mutator,
    ) {}

    public function body(object $message, array $messages): string
    {
        while ($this->random->random->getInt(1, 2) !== 1) {
            $message = $this->mutator->value($message, $messages);
        }
        $body = $this->random->text(
            $this->random->random->getInt(1, 12) === 1
                ? [$message, ...$this->random->several(fn() => $this->random->pick($messages))]
                : $message,
        );

        return $this->random->random->getInt(1, 5) === 1 ? $this->mutator->text($body) : $body;
    }

    public function headers(object $message, array $sessions): array
    {
        $headers = [
            'Content-Type' => 'application/json',
            ...Http::mirroring($message->method ?? null, (array) ($message->params ?? [])),
        ];
        $headers['MCP-Protocol-Version'] = $message->params->_meta->{'io.modelcontextprotocol/protocolVersion'} ?? null;
        $choices = [...self::HEADERS, 'Mcp-Session-Id' => $sessions];
        if ($this->random->random->getInt(1, 2) === 1) {
            $headers['Mcp-Session-Id'] = $this->random->pick($sessions);
        }
        while ($this->random->random->getInt(1, 2) !== 1) {
            $name = $this->random->pick(array_keys($choices));
            $value = $this->random->pick($choices[$name]);
            $headers[$name] = $this->random->pick([
                $value,
                $value,
                $this->mutator->text($value),
                $this->mutator->text($value),
                [$value, $value],
                null,
            ]);
        }

        return $headers;
    }
}
