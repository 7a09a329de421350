<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

/**
 * Posts messages to a server as a client of one revision does.
 *
 * @internal
 */
final class Connection
{
    public const STATELESS = '2026-07-28';

    private const INFO = ['name' => 'roxy-test-client', 'version' => '1.0.0'];

    private int $lastId = 0;

    /** @param array<string, string> $headers */
    public function __construct(
        public readonly Endpoint $endpoint,
        private readonly string $revision,
        #[\SensitiveParameter]
        private array $headers,
    ) {
        if ($revision !== self::STATELESS) {
            $this->shakeHands();
        }
        $this->headers += ['MCP-Protocol-Version' => $revision];
    }

    /**
     * @param array<string, mixed> $params
     * @param \Closure(array<array-key, mixed>): void $receive Gets each message as it arrives, the reply last.
     */
    public function request(string $method, array $params, \Closure $receive): void
    {
        $id = ++$this->lastId;
        $meta = ['progressToken' => $id];
        if ($this->revision === self::STATELESS) {
            $meta['io.modelcontextprotocol/protocolVersion'] = $this->revision;
            $meta['io.modelcontextprotocol/clientCapabilities'] = self::capabilities();
            $meta['io.modelcontextprotocol/clientInfo'] = self::INFO;
        }
        $params['_meta'] = Data::array($params['_meta'] ?? null) + $meta;
        $pending = '';
        $readEvents = static function (string $piece) use (&$pending, $receive): void {
            $lines = explode("\n", $pending . $piece);
            $pending = array_pop($lines);
            foreach (array_filter($lines, static fn(string $line): bool => str_starts_with(
                $line,
                'data: {',
            )) as $line) {
                $receive(self::decode(substr($line, strlen('data: '))));
            }
        };
        $response = $this->post(
            ['id' => $id, 'method' => $method, 'params' => $params],
            RoutingHeaders::of($this->endpoint->server(), $method, $params),
            $readEvents,
        );
        if ($response->body !== null) {
            $receive(self::decode($response->body) + ['status' => $response->status]);
        }
    }

    /**
     * @param array<string, mixed> $message
     * @param array<string, string> $headers
     * @param (\Closure(string): void)|null $write Gets the pieces of an event stream.
     */
    public function post(array $message, array $headers = [], ?\Closure $write = null): Posted
    {
        $usual = [
            'Content-Type' => 'application/json',
            'Accept' => 'application/json, text/event-stream',
        ];
        $body = json_encode(['jsonrpc' => '2.0', ...$message], JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION);

        return $this->endpoint->post($this->headers + $headers + $usual, $body, $write ?? static function (): void {});
    }

    private function shakeHands(): void
    {
        $params = [
            'protocolVersion' => $this->revision,
            'capabilities' => self::capabilities(),
            'clientInfo' => self::INFO,
        ];
        $response = $this->post(['id' => 0, 'method' => 'initialize', 'params' => $params]);
        if (Data::at(self::decode((string) $response->body), 'result.protocolVersion') !== $this->revision) {
            throw new \InvalidArgumentException(
                "The server did not agree to the revision {$this->revision}: {$response->body}",
            );
        }
        $this->headers += ['Mcp-Session-Id' => $response->sessionId ?? ''];
        $this->post(['method' => 'notifications/initialized']);
    }

    /** @return array<string, mixed> */
    private static function capabilities(): array
    {
        return [
            'elicitation' => ['form' => new \stdClass(), 'url' => new \stdClass()],
            'extensions' => [
                'io.modelcontextprotocol/tasks' => new \stdClass(),
                'io.modelcontextprotocol/ui' => ['mimeTypes' => ['text/html;profile=mcp-app']],
            ],
        ];
    }

    /** @return array<array-key, mixed> */
    private static function decode(string $json): array
    {
        return Data::array(json_decode($json, associative: true));
    }
}
