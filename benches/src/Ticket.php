<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

final class Ticket
{
    /**
     * @param 'low'|'high' $priority
     * @param list<string> $watchers
     */
    public function __construct(
        public readonly string $subject,
        public readonly string $priority,
        public readonly ?float $hours,
        public readonly array $watchers,
    ) {}
}
