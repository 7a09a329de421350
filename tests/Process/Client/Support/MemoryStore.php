<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client\Support;

use Petstack\Roxy\Client\TokenStore;

final class MemoryStore implements TokenStore
{
    /** @var array<string, string> */
    public array $values = [];

    public function get(string $key): ?string
    {
        return $this->values[$key] ?? null;
    }

    public function set(string $key, string $value): void
    {
        $this->values[$key] = $value;
    }
}
