<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Symfony\Component\RateLimiter\LimiterStateInterface;
use Symfony\Component\RateLimiter\Storage\StorageInterface;

/**
 * A rate limiter's storage, which is empty and keeps nothing while the throttles are muted.
 *
 * @internal
 */
final class MutedStorage implements StorageInterface
{
    public function __construct(
        private readonly StorageInterface $storage,
        private readonly Throttles $throttles,
    ) {}

    #[\Override]
    public function save(LimiterStateInterface $limiterState): void
    {
        $this->real()?->save($limiterState);
    }

    #[\Override]
    public function fetch(string $limiterStateId): ?LimiterStateInterface
    {
        return $this->real()?->fetch($limiterStateId);
    }

    #[\Override]
    public function delete(string $limiterStateId): void
    {
        $this->real()?->delete($limiterStateId);
    }

    private function real(): ?StorageInterface
    {
        return $this->throttles->areMuted ? null : $this->storage;
    }
}
