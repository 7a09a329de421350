<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Petstack\Roxy\Server;
use PHPUnit\Framework\Assert;

/**
 * An MCP client, or the roxy proxy, in the server's own process. It checks every MCP message that it
 * gets against the wire schema of its revision.
 */
final class Client
{
    public const INFO = ['name' => 'test-client', 'version' => '2.0.0'];

    public const EVERY_CAPABILITY = '{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}';

    /** @var array<string, string|null> Replace the headers that the client would send; null leaves one out. */
    public array $headers = [];

    /** @var (\Closure(array): mixed)|null Gets each message of a stream; false hangs up. */
    public ?\Closure $onEvent = null;

    private int $lastId = 0;

    private ?string $sessionId = null;

    public function __construct(
        public readonly Server $server,
        public readonly Route $route = Route::Raw,
        private readonly string $capabilities = self::EVERY_CAPABILITY,
    ) {}

    /** @param array|string $arguments A string is JSON text. */
    public function callTool(string $name = 'tool', array|string $arguments = [], array $params = []): Reply
    {
        $arguments = is_string($arguments) ? Json::raw($arguments) : (object) $arguments;

        return $this->request('tools/call', ['name' => $name, 'arguments' => $arguments, ...$params]);
    }

    public function readResource(string $uri): Reply
    {
        return $this->request('resources/read', ['uri' => $uri]);
    }

    public function getPrompt(string $name, array $arguments = []): Reply
    {
        return $this->request('prompts/get', ['name' => $name, 'arguments' => (object) $arguments]);
    }

    /** @return list<array> The tools, resources, resourceTemplates or prompts on the first page. */
    public function list(string $kind): array
    {
        return $this->request(self::listMethod($kind))->result()[$kind];
    }

    public static function listMethod(string $kind): string
    {
        return $kind === 'resourceTemplates' ? 'resources/templates/list' : "{$kind}/list";
    }

    /** The request with which a client of this revision learns about the server. */
    public function greet(): Reply
    {
        if ($this->route->isStateless()) {
            return $this->request('server/discover');
        }

        return $this->request('initialize', [
            'protocolVersion' => $this->route->revision(),
            'capabilities' => Json::raw($this->capabilities),
            'clientInfo' => self::INFO,
        ]);
    }

    /** @param array<string, mixed> $params In the envelope, its members. */
    public function request(string $method, array $params = []): Reply
    {
        if ($this->route->isEnvelope()) {
            return $this->send(Json::envelope($method, $params));
        }
        $headers = $method === 'initialize' ? [] : $this->headersFor($method, $params);
        $id = ++$this->lastId;
        $body = Json::message($method, $this->withMeta($params), $id);
        $reply = $this->route->deliver($this->server, $body, $this->headers + $headers, $this->onEvent);
        if ($reply->body !== '') {
            Assert::assertSame(['2.0', $id], [$reply->at('jsonrpc'), $reply->at('id')], $reply->body);
        }
        foreach (array_filter([...$reply->events, $reply->body]) as $message) {
            WireSchema::shared()?->assertValid($this->route->revision(), $method, $message);
        }

        return $reply;
    }

    public function notify(string $method, array $params = []): Reply
    {
        return $this->send(Json::message($method, $this->withMeta($params), null), $method);
    }

    /** Sends any text, with the headers that this client would send with $method. */
    public function send(string $body, ?string $method = null): Reply
    {
        return $this->route->deliver($this->server, $body, $this->headers + $this->headersFor($method));
    }

    /** @return array<string, string|null> */
    public function headersFor(?string $method = null, array $params = []): array
    {
        if (!$this->route->isHttp() || $this->route->isEnvelope()) {
            return [];
        }
        $headers = ['MCP-Protocol-Version' => $this->route->since('2025-06-18') ? $this->route->revision() : null];
        if (!$this->route->isStateless()) {
            $this->sessionId ??= (new self($this->server, $this->route, $this->capabilities))
                ->greet()
                ->http
                ->headers['mcp-session-id'];

            return $headers + ['Mcp-Session-Id' => $this->sessionId];
        }

        return $headers + Http::mirroring($method, $params);
    }

    public function withMeta(array $params): object
    {
        if ($this->route->isStateless()) {
            $params['_meta'] = ($params['_meta'] ?? [])
            + [
                'io.modelcontextprotocol/protocolVersion' => Route::STATELESS,
                'io.modelcontextprotocol/clientCapabilities' => Json::raw($this->capabilities),
                'io.modelcontextprotocol/clientInfo' => self::INFO,
            ];
        }

        return (object) $params;
    }
}
