<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Petstack\Roxy\HttpResponse;
use PHPUnit\Framework\Assert;

/** What a server answered, read the same way in every dialect. */
final class Reply
{
    /**
     * @param string $body The response itself, even when it ended an event stream.
     * @param list<string> $events The other messages of the stream.
     */
    public function __construct(
        public readonly string $body,
        public readonly ?HttpResponse $http = null,
        public readonly array $events = [],
    ) {}

    /** @param (\Closure(array): mixed)|null $onEvent Gets each message of a stream; false hangs up. */
    public static function read(HttpResponse $response, ?\Closure $onEvent = null): self
    {
        if (!str_starts_with($response->headers['content-type'] ?? '', 'text/event-stream')) {
            return new self($response->body, $response);
        }
        $stream = new EventStream($onEvent);
        $response->writeBody($stream->receive(...));

        return new self($stream->response, $response, $stream->events);
    }

    /** The value under a chain of keys, or null. */
    public function at(string|int ...$path): mixed
    {
        return array_reduce(
            $path,
            static fn(mixed $value, string|int $key): mixed => $value[$key] ?? null,
            Json::decode($this->body),
        );
    }

    /** Like at(), but as JSON text, in which {} and [] differ. */
    public function jsonAt(string|int ...$path): string
    {
        $value = Json::decodeObjects($this->body);
        foreach ($path as $key) {
            Assert::assertArrayHasKey($key, (array) $value, $this->body);
            $value = ((array) $value)[$key];
        }

        return Json::encode($value);
    }

    public function isEnvelope(): bool
    {
        return $this->at('jsonrpc') === null;
    }

    /** The members of a reply that must be a success. */
    public function result(): array
    {
        Assert::assertNull($this->at('error'), $this->body);
        Assert::assertNotTrue($this->at('result', 'isError'), $this->body);

        return $this->isEnvelope() ? $this->at() : $this->at('result');
    }

    /** @return list<array> The blocks of a tool's result, a resource's contents, or a prompt's messages. */
    public function blocks(): array
    {
        $result = $this->result();

        return (
            $result['content'] ?? $result['contents'] ?? array_column(
                $result['messages'] ?? Assert::fail($this->body),
                'content',
            )
        );
    }

    public function text(): string
    {
        return implode("\n", array_column($this->blocks(), 'text'));
    }

    public function structuredJson(): string
    {
        return $this->isEnvelope() ? $this->jsonAt('structured_content') : $this->jsonAt('result', 'structuredContent');
    }

    /** The message of a reply that must be an error with this code. */
    public function error(int $code): string
    {
        Assert::assertSame($code, $this->at('error', 'code'), $this->body);

        return $this->at('error', 'message');
    }

    /** The message of a reply that must be a tool's failure: `isError`, or an envelope with this code. */
    public function toolError(?int $envelopeCode = 400): string
    {
        if ($this->isEnvelope()) {
            return $this->error($envelopeCode ?? $this->at('error', 'code') ?? 400);
        }
        Assert::assertTrue($this->at('result', 'isError'), $this->body);

        return $this->at('result', 'content', 0, 'text');
    }

    /** Like error(), with the code that each dialect uses. */
    public function refusal(int $code = -32602, int $envelopeCode = 400): string
    {
        return $this->error($this->isEnvelope() ? $envelopeCode : $code);
    }

    public function internalError(): string
    {
        return $this->refusal(-32603, 500);
    }

    /** @return list<array> The params of the stream's messages with this method. */
    public function notifications(string $method): array
    {
        $matches = static fn(array $event): bool => $event['method'] === $method;

        return array_column(array_filter(array_map(Json::decode(...), $this->events), $matches), 'params');
    }
}
