<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A small MCP client that hides no message from the test. */
final class Client
{
    public const CAN_ANSWER = ['elicitation' => ['form' => [], 'url' => []], 'sampling' => [], 'roots' => []];

    /** @var array<string, string> */
    private array $session = [];

    private int $lastId = 0;

    /** @var array<string, object> */
    private readonly array $capabilities;

    /** @param array<string, array<mixed>> $capabilities */
    public function __construct(
        private readonly Endpoint $server,
        public readonly Era $era,
        array $capabilities = self::CAN_ANSWER,
    ) {
        $this->capabilities = (array) json_decode(json_encode($capabilities, JSON_FORCE_OBJECT | JSON_THROW_ON_ERROR));
        if ($era === Era::Stateless) {
            return;
        }
        $call = $this->request('initialize', [
            'protocolVersion' => $era->value,
            'capabilities' => (object) $this->capabilities,
            'clientInfo' => ['name' => 'test', 'version' => '1.0.0'],
        ]);
        $call->result();
        $id = $call->inbox instanceof HttpExchange ? $call->inbox->header('mcp-session-id') : null;
        $this->session = $id === null ? [] : ['Mcp-Session-Id' => $id];
        $this->deliver(['method' => 'notifications/initialized']);
    }

    /**
     * @param array<string, mixed> $params
     * @param array<string, string|null> $headers Replace the usual ones.
     */
    public function request(string $method, array $params = [], array $headers = []): Call
    {
        $message = $this->era->request(++$this->lastId, $method, $params, $this->capabilities);
        $headers = [...$this->era->headers($message), ...$this->session, ...$headers];

        return new Call($this->lastId, $this->server->send(Json::encode($message), $headers));
    }

    /**
     * @param array<string, mixed> $arguments
     * @param array<string, mixed> $params Beside the name and the arguments.
     */
    public function call(string $tool, array $arguments = [], array $params = []): Call
    {
        return $this->request('tools/call', ['name' => $tool, 'arguments' => (object) $arguments, ...$params]);
    }

    /** @param array<string, mixed> $message A notification or a response, less its `jsonrpc`. */
    public function deliver(array $message): void
    {
        $this->server->deliver(Json::encode(['jsonrpc' => '2.0', ...$message]), [
            ...$this->era->headers($message),
            ...$this->session,
        ]);
    }

    /** Gives up on a request in the way of this era and transport. */
    public function cancel(Call $call): void
    {
        if ($this->era === Era::Stateless && $call->inbox instanceof HttpExchange) {
            $call->inbox->close();

            return;
        }
        $this->deliver(['method' => 'notifications/cancelled', 'params' => ['requestId' => $call->id]]);
    }

    /**
     * Calls a tool, answering its requests for input, and returns its last reply.
     *
     * @param array<string, array<string, mixed>> $answers By the method that asks.
     * @return array<string, mixed>
     */
    public function converse(string $tool, array $answers): array
    {
        $call = $this->call($tool);
        for ($round = 0; $round < 10; $round++) {
            $message = $call->next();
            if (array_key_exists('method', $message)) {
                $this->deliver(['id' => $message['id'], 'result' => $answers[$message['method']]]);
                continue;
            }
            if (($message['result']['resultType'] ?? null) !== 'input_required') {
                return $message;
            }
            $responses = array_map(
                static fn(array $ask): array => $answers[$ask['method']],
                $message['result']['inputRequests'],
            );
            $call = $this->call($tool, params: [
                'inputResponses' => (object) $responses,
                'requestState' => $message['result']['requestState'],
            ]);
        }

        throw new \RuntimeException("{$tool} keeps asking.");
    }

    /** Subscribes to the list of tools and one resource, and returns where their changes arrive. */
    public function listen(string $uri): Inbox
    {
        if ($this->era === Era::Handshake) {
            $subscription = $this->request('resources/subscribe', ['uri' => $uri]);
            $subscription->result();

            return $this->server instanceof WebServer ? $this->openGetStream() : $subscription->inbox;
        }
        $call = $this->request('subscriptions/listen', [
            'notifications' => ['toolsListChanged' => true, 'resourceSubscriptions' => [$uri]],
        ]);
        // Takes the acknowledgement, or the refusal, which a test can tell by the status.
        $call->next();

        return $call->inbox;
    }

    private function openGetStream(): HttpExchange
    {
        $stream = $this->server->request('GET', [
            ...$this->era->headers([]),
            ...$this->session,
            'Accept' => 'text/event-stream',
            'Content-Type' => null,
        ]);
        // Only changes that come after the response has begun are owed.
        $stream->status();

        return $stream;
    }
}
