<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** A Client's request has no result. If a tool lets one escape, its own caller sees only a generic error. */
class ClientException extends \RuntimeException
{
    /** The last 4 KiB that a server which the client started has written to its standard error. */
    public function getStderr(): string {}

    /** The task that the call had become, if it may still be running. See Client::waitForTask(). */
    public function getTaskId(): ?string {}
}
