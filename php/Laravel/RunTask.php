<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Contracts\Queue\ShouldQueue;

/** The job that runs an MCP task. A task that fails is a job that succeeded: the failure is the task's result. */
final class RunTask implements ShouldQueue
{
    /** For when the store cannot be reached. A task that has run is not run again. */
    public int $tries = 5;

    public int $backoff = 10;

    /** @param int $timeout None by default: the worker's minute would cut short a task that has an hour. */
    public function __construct(
        public readonly string $server,
        public readonly string $taskId,
        public ?string $connection = null,
        public ?string $queue = null,
        public int $timeout = 0,
    ) {}

    public function handle(): void
    {
        (new ServerFactory($this->server))->runTask($this->taskId);
    }
}
