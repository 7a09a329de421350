<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A keep-alive HTTP/1.1 connection. Its reads block, since select() cannot take thousands of descriptors. */
final class Connection implements Endpoint, Inbox
{
    /** @var resource */
    private $socket;

    public function __construct(
        private readonly string $address,
    ) {
        $this->socket = stream_socket_client(Http::socketName($address));
        stream_set_timeout($this->socket, Wait::SECONDS);
    }

    public function send(string $json, array $headers = []): self
    {
        return $this->write(Http::request('POST /mcp HTTP/1.1', $this->address, $headers, $json));
    }

    public function deliver(string $json, array $headers = []): void
    {
        $this->send($json, $headers)->next();
    }

    /** The next response, which must be no stream. */
    public function next(): ?array
    {
        $length = (int) (Http::head($this->line(...))[1]['content-length'] ?? 0);

        return $length === 0 ? null : Json::decode((string) stream_get_contents($this->socket, $length));
    }

    public function write(string $bytes): self
    {
        fwrite($this->socket, $bytes);

        return $this;
    }

    /** Reads up to a line that holds $text; false if the connection ends first. */
    public function reaches(string $text): bool
    {
        $deadline = time() + Wait::SECONDS;
        do {
            $line = time() > $deadline ? throw new \RuntimeException("Timed out waiting for {$text}.") : $this->line();
        } while ($line !== null && !str_contains($line, $text));

        return $line !== null;
    }

    /** All that comes until the server closes the connection. */
    public function rest(): string
    {
        $rest = '';
        while (($line = $this->line()) !== null) {
            $rest .= $line;
        }

        return $rest;
    }

    private function line(): ?string
    {
        // A connection that is reset raises a notice, and has ended like any other.
        set_error_handler(static fn(): bool => true, E_NOTICE);
        $line = fgets($this->socket);
        restore_error_handler();
        if (stream_get_meta_data($this->socket)['timed_out']) {
            throw new \RuntimeException('Timed out waiting for the server to send or close.');
        }

        return $line === false ? null : $line;
    }
}
