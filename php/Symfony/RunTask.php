<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

/** The message that runs an MCP task. A task that fails is a message that was handled: the failure is its result. */
final class RunTask
{
    public function __construct(
        public readonly string $server,
        public readonly string $taskId,
    ) {}
}
