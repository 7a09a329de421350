<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

/** Runs a closure as its destructor. */
final class Doomed
{
    public function __construct(
        private readonly \Closure $lastWords,
        public ?self $cycle = null,
    ) {}

    public function __destruct()
    {
        ($this->lastWords)();
    }
}
