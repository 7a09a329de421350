<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A running server, whatever carries its messages. */
interface Endpoint
{
    /** @param array<string, string> $headers Ignored where there is no HTTP. */
    public function send(string $json, array $headers = []): Inbox;

    /**
     * Sends a message that gets no reply.
     *
     * @param array<string, string> $headers
     */
    public function deliver(string $json, array $headers = []): void;
}
