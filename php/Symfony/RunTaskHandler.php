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
        $factory = $this->factories->get($message->server);
        $factory->users->keepingToken(static fn(): bool => $factory->create([
            'requirePrincipal' => false,
        ])->runTask($message->taskId));
    }
}
