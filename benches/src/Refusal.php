<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Server;

final class Refusal
{
    /**
     * Times arguments that fail validation beside ones that pass.
     *
     * @param array<string, mixed> $invalid
     * @param array<string, mixed> $valid
     */
    public static function race(Server $server, array $invalid, array $valid): Outcome
    {
        $refuse = Workload::caller($server, $invalid);
        if (!str_contains($refuse(), '"isError":true')) {
            throw new \RuntimeException('the invalid arguments were not refused');
        }

        return Outcome::speedup(...Race::time($refuse, Workload::checkedCaller($server, $valid)), target: null);
    }
}
