<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** How a tool runs as a task: the client gets a handle at once, and polls for the result. */
final class Task
{
    /**
     * @param bool $required True refuses clients without the tasks extension, who otherwise get an ordinary call.
     * @param bool $askFirst True runs the handler at once, to ask its first questions, and starts the task with
     *        their answers.
     * @param int $timeout Seconds from its creation in which it must finish, up to 30 days.
     * @param int $keep Seconds past the timeout for which it can be polled, up to 30 days.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        public readonly bool $required = false,
        public readonly bool $askFirst = false,
        public readonly int $timeout = 3600,
        public readonly int $keep = 3600,
    ) {}
}
