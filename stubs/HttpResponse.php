<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** The answer to an HttpRequest. */
final class HttpResponse
{
    public readonly int $status;

    /** @var array<string, string> By lower-case name. */
    public readonly array $headers;

    /** Null for an event stream, which writeBody() produces. */
    public readonly ?string $body;

    private function __construct() {}

    /**
     * Writes the body. An event stream can be written once, and runs no handler.
     *
     * @param (callable(string): mixed)|null $write Gets each piece, and returns false once the client
     *        has gone. By default pieces go to PHP's output and leave at once, as they always do
     *        if handleHttp() has begun the response itself.
     */
    public function writeBody(?callable $write = null): void {}

    /** Sends the status, the headers and the body as the response of the current request. */
    public function send(): void {}
}
