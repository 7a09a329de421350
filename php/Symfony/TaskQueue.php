<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Symfony\Component\Messenger\MessageBusInterface;
use Symfony\Component\Messenger\Stamp\TransportNamesStamp;

/**
 * Server's `taskQueue`.
 *
 * @internal
 */
final class TaskQueue
{
    public function __construct(
        private readonly MessageBusInterface $bus,
        private readonly string $transport,
        private readonly string $server,
    ) {}

    public function __invoke(string $taskId): void
    {
        $this->bus->dispatch(new RunTask($this->server, $taskId), [new TransportNamesStamp([$this->transport])]);
    }
}
