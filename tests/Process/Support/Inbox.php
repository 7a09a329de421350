<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** Where the messages that follow a request arrive. */
interface Inbox
{
    /** @return array<string, mixed>|null Null when no more can come. */
    public function next(): ?array;
}
