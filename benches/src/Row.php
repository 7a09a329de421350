<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Attribute\Schema;

/** One of Workload::rows(), with the constraints of Workload::ROWS_SCHEMA. */
final class Row
{
    /** @param list<string> $tags */
    public function __construct(
        public readonly int $id,
        #[Schema(pattern: '^[A-Z]{3}-[0-9]{6}$')]
        public readonly string $sku,
        public readonly string $name,
        #[Schema(minimum: 0)]
        public readonly float $price,
        public readonly array $tags,
    ) {}
}
