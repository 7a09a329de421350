<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Log\LogManager;
use Psr\Log\LoggerInterface;
use Psr\Log\LoggerTrait;

/**
 * The application's log, which most requests never need to build.
 *
 * @internal
 */
final class LazyLogger implements LoggerInterface
{
    use LoggerTrait;

    /** @param array<array-key, mixed> $context */
    #[\Override]
    public function log(mixed $level, string|\Stringable $message, array $context = []): void
    {
        app(LogManager::class)->log($level, $message, $context);
    }
}
