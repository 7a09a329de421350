<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** The little of HTTP's wire format that the tests need. */
final class Http
{
    /** PHP's name for an address as listen() takes it. */
    public static function socketName(string $address): string
    {
        return str_starts_with($address, 'unix:') ? 'unix://' . substr($address, 5) : "tcp://{$address}";
    }

    /**
     * @param string $line Such as `POST /mcp HTTP/1.1`.
     * @param array<string, string|null> $headers Null leaves a default header out.
     */
    public static function request(string $line, string $address, array $headers = [], string $body = ''): string
    {
        $defaults = [
            'Host' => str_starts_with($address, 'unix:') ? 'localhost' : $address,
            'Accept' => 'application/json, text/event-stream',
            'Content-Type' => 'application/json',
            'Content-Length' => (string) strlen($body),
        ];
        $request = "{$line}\r\n";
        foreach (array_filter([...$defaults, ...$headers], is_string(...)) as $name => $value) {
            $request .= "{$name}: {$value}\r\n";
        }

        return "{$request}\r\n{$body}";
    }

    /**
     * @param \Closure(): ?string $nextLine
     * @return array{int, array<string, string>} The status, and the headers by lower-case name.
     */
    public static function head(\Closure $nextLine): array
    {
        $statusLine = $nextLine() ?? throw new \RuntimeException('No HTTP response came.');
        $headers = [];
        while (($line = trim($nextLine() ?? '')) !== '') {
            [$name, $value] = explode(':', $line, 2);
            $headers[strtolower($name)] = trim($value);
        }

        return [(int) explode(' ', $statusLine)[1], $headers];
    }
}
