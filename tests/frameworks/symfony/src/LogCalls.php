<?php

declare(strict_types=1);

namespace App;

use Petstack\Roxy\Event\CallFinished;
use Psr\Log\LoggerInterface;
use Symfony\Component\EventDispatcher\Attribute\AsEventListener;

#[AsEventListener]
final class LogCalls
{
    public function __construct(
        private readonly LoggerInterface $logger,
    ) {}

    public function __invoke(CallFinished $call): void
    {
        $this->logger->error("Finished {$call->name}: {$call->outcome}");
    }
}
