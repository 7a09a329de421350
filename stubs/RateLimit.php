<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** At most so many calls from each principal, in a window that starts at its first call. */
final class RateLimit
{
    public function __construct(
        public readonly int $calls,
        public readonly int $seconds = 60,
    ) {}
}
