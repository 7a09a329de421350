<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A request that has been sent. */
final class Call
{
    public function __construct(
        public readonly int $id,
        public readonly Inbox $inbox,
    ) {}

    /** @return array<string, mixed> */
    public function next(): array
    {
        return $this->inbox->next() ?? throw new \RuntimeException("Nothing more came for request {$this->id}.");
    }

    /** @return array<string, mixed> The next message, which must be this request's reply. */
    public function reply(): array
    {
        $message = $this->next();
        if (array_key_exists('method', $message) || ($message['id'] ?? null) !== $this->id) {
            throw new \RuntimeException("Not the reply to request {$this->id}: " . Json::encode($message));
        }

        return $message;
    }

    /** @return array<string, mixed> */
    public function result(): array
    {
        $reply = $this->reply();

        return $reply['result'] ?? throw new \RuntimeException('No result: ' . Json::encode($reply));
    }

    /** The text of a tool's successful result. */
    public function text(): string
    {
        $result = $this->result();
        if (($result['isError'] ?? false) || !array_key_exists('content', $result)) {
            throw new \RuntimeException('The tool did not succeed: ' . Json::encode($result));
        }

        return $result['content'][0]['text'];
    }
}
