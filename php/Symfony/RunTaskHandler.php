<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Symfony\Contracts\Service\ServiceProviderInterface;

/** @internal */
final class RunTaskHandler
{
    /** @param ServiceProviderInterface<ServerFactory> $factories */
    public function __construct(
        private readonly ServiceProviderInterface $factories,
    ) {}

    public function __invoke(RunTask $message): void
    {
        $this->factories->get($message->server)->runTask($message->taskId);
    }
}
