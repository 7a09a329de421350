<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** One HTTP request, sent at once, whose response is read as it is needed. */
final class HttpExchange implements Inbox
{
    /** @var resource */
    private $socket;

    /** @var array{int, array<string, string>}|null */
    private ?array $head = null;

    /** @param array<string, string|null> $headers Null leaves a default header out. */
    public function __construct(string $address, string $method, array $headers, string $body, string $path = '/mcp')
    {
        $this->socket = stream_socket_client(Http::socketName($address));
        // HTTP/1.0 has no chunks to decode: a body ends with its connection.
        fwrite($this->socket, Http::request("{$method} {$path} HTTP/1.0", $address, $headers, $body));
        stream_set_blocking($this->socket, false);
    }

    /** Whether any of the response has come, without waiting for it. */
    public function hasBegun(): bool
    {
        return (bool) stream_socket_recvfrom($this->socket, 1, STREAM_PEEK);
    }

    public function status(): int
    {
        return $this->head()[0];
    }

    public function header(string $lowerCaseName): ?string
    {
        return $this->head()[1][$lowerCaseName] ?? null;
    }

    public function isEventStream(): bool
    {
        return str_starts_with($this->header('content-type') ?? '', 'text/event-stream');
    }

    /** What has not been read yet. */
    public function body(): string
    {
        $this->head();
        $body = '';
        while (($line = Wait::line($this->socket)) !== null) {
            $body .= $line;
        }

        return $body;
    }

    public function next(): ?array
    {
        $json = $this->isEventStream() ? $this->nextEventData() : $this->body();

        return $json === '' ? null : Json::decode($json);
    }

    public function close(): void
    {
        // A child started since holds a copy of the socket, so closing ours would not be enough.
        stream_socket_shutdown($this->socket, STREAM_SHUT_RDWR);
    }

    private function nextEventData(): string
    {
        $data = '';
        $deadline = microtime(true) + Wait::SECONDS;
        while (($line = Wait::line($this->socket)) !== null) {
            if (trim($line) === '' && $data !== '') {
                return $data;
            }
            if (microtime(true) > $deadline) {
                throw new \RuntimeException('Timed out waiting for an event; only keep-alives came.');
            }
            $data .= str_starts_with($line, 'data:') ? trim(substr($line, 5)) : '';
        }

        return '';
    }

    /** @return array{int, array<string, string>} */
    private function head(): array
    {
        return $this->head ??= Http::head(fn(): ?string => Wait::line($this->socket));
    }
}
