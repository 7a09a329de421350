<?php

declare(strict_types=1);

namespace Petstack\Roxy\Transport;

/** Carries one message to Server::run(), and its reply back. */
interface Transport
{
    public function read(): string;

    /** Not called for a notification. */
    public function write(string $data): void;
}
