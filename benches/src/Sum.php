<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\Json;

/** The reply that any server owes to Workload::ADD, whatever it says of itself in `_meta`. */
final class Sum
{
    public static function check(string $json, int $id): void
    {
        $reply = Json::decode($json);
        if (
            ($reply['id'] ?? null) !== $id
            || ($reply['result']['content'] ?? null) !== [['type' => 'text', 'text' => '5']]
            || ($reply['result']['isError'] ?? false)
        ) {
            throw new \RuntimeException("not the sum for request {$id}: {$json}");
        }
    }
}
