<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

/** Every link can be read in two ways. */
final class Chain
{
    /** @param self|array{next?: self, at?: \DateTimeImmutable}|null $next */
    public function __construct(
        public self|array|null $next = null,
        public ?\DateTimeImmutable $at = null,
    ) {}
}
