<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

/** Requests a second. */
final class Rate
{
    public static function outcome(float $roxy, float $baseline, ?float $target): Outcome
    {
        $comparison = Outcome::speedup(1 / $roxy, 1 / $baseline, $target);

        return new Outcome(
            sprintf('%.0f/s', $roxy),
            sprintf('%.0f/s', $baseline),
            $comparison->comparison,
            $comparison->target,
            $comparison->met,
        );
    }
}
