<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** How long, and by whom, a reply may be cached. Sent to 2026-07-28 clients. */
final class CacheHint
{
    /** @param bool $public True lets shared caches serve the reply to any user. */
    public function __construct(
        public readonly int $ttlMs = 0,
        public readonly bool $public = false,
    ) {}
}
