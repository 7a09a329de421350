<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

use Petstack\Roxy\HttpResponse;
use Psr\Http\Message\StreamInterface;

/**
 * An event stream as a PSR-7 body: reading it waits for the next event.
 *
 * Parameters have no declared types, so that it fits psr/http-message 1.0 as well as 2.
 *
 * @internal
 * @mago-expect lint:too-many-methods StreamInterface has this many.
 */
final class EventStreamBody implements StreamInterface
{
    private ?BodyProducer $producer;
    private string $unread = '';
    private int $position = 0;

    public function __construct(HttpResponse $response)
    {
        $this->producer = new BodyProducer($response);
    }

    /** @param int $length */
    #[\Override]
    public function read($length): string
    {
        // Under the CLI, output is not the response.
        if (PHP_SAPI !== 'cli') {
            $this->sendEmittedOutput();
        }

        return $this->take($length);
    }

    #[\Override]
    public function getContents(): string
    {
        $contents = '';
        while (!$this->eof()) {
            $contents .= $this->take(PHP_INT_MAX);
        }

        return $contents;
    }

    #[\Override]
    public function __toString(): string
    {
        return $this->getContents();
    }

    #[\Override]
    public function eof(): bool
    {
        return $this->unread === '' && ($this->producer?->isFinished() ?? true);
    }

    #[\Override]
    public function close(): void
    {
        $this->producer?->abandon();
        $this->producer = null;
        $this->unread = '';
    }

    #[\Override]
    public function detach(): null
    {
        $this->close();

        return null;
    }

    #[\Override]
    public function tell(): int
    {
        return $this->position;
    }

    #[\Override]
    public function getSize(): ?int
    {
        return null;
    }

    #[\Override]
    public function isReadable(): bool
    {
        return $this->producer !== null;
    }

    #[\Override]
    public function isSeekable(): bool
    {
        return false;
    }

    #[\Override]
    public function isWritable(): bool
    {
        return false;
    }

    /**
     * @param int $offset
     * @param int $whence
     */
    #[\Override]
    public function seek($offset, $whence = SEEK_SET): void
    {
        throw new \RuntimeException('An event stream can be read only once, from start to end.');
    }

    #[\Override]
    public function rewind(): void
    {
        $this->seek(0);
    }

    /** @param string $string */
    #[\Override]
    public function write($string): int
    {
        throw new \RuntimeException('An event stream cannot be written to.');
    }

    /**
     * @param string|null $key
     * @return array{}|null
     */
    #[\Override]
    public function getMetadata($key = null): ?array
    {
        return $key === null ? [] : null;
    }

    private function take(int $length): string
    {
        $producer = $this->producer ?? throw new \RuntimeException('The event stream is closed.');
        while ($this->unread === '' && !$producer->isFinished()) {
            $this->unread = $producer->next();
        }
        $piece = substr($this->unread, offset: 0, length: $length);
        $this->unread = substr($this->unread, strlen($piece));
        $this->position += strlen($piece);

        return $piece;
    }

    /** Emitters echo what they read without flushing it, and the next event may be minutes away. */
    private function sendEmittedOutput(): void
    {
        // Only before the handler starts: from then on, the top buffer is the one that catches what it prints.
        while (
            $this->position === 0
            && ob_get_level() > 0
            && (ob_get_status()['flags'] & PHP_OUTPUT_HANDLER_REMOVABLE) !== 0
        ) {
            ob_end_flush();
        }
        // If nothing has been echoed, flushing would send the headers too early.
        if (headers_sent()) {
            flush();
        }
    }
}
