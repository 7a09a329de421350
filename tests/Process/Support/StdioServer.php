<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A child that serves stdio. Any line of its output that is not JSON fails the test that reads it. */
final class StdioServer implements Endpoint, Inbox
{
    public readonly Child $process;

    /** @param list<string> $input See Child. */
    public function __construct(
        public readonly App $app,
        array $input = ['pipe', 'r'],
    ) {
        $this->process = $app->runCli(input: $input);
    }

    public function send(string $json, array $headers = []): Inbox
    {
        $this->deliver($json);

        return $this;
    }

    public function deliver(string $json, array $headers = []): void
    {
        $this->process->write("{$json}\n");
    }

    public function next(): ?array
    {
        // Clients skip blank lines.
        do {
            $line = $this->process->readLine();
        } while ($line === "\n");

        return $line === null ? null : Json::decode($line);
    }
}
