<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

/** The process's own input and output. Giving it to a Server is the same as giving none. */
final class StdioTransport implements Transport
{
    /** The request body under a web SAPI; all of standard input under the CLI. */
    public function read(): string {}

    public function write(string $data): void {}
}
