<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\Json;

/** Measures two sides in alternating rounds, so that a change in the machine's load hits both. */
final class Race
{
    private const ROUNDS = 41;
    private const ROUND_NANOSECONDS = 8_000_000;

    /**
     * @param \Closure(): string $roxy Returns its reply, as does $plain.
     * @param \Closure(): string $plain
     */
    public static function againstPlain(\Closure $roxy, \Closure $plain, ?float $target): Outcome
    {
        self::checkReplies($roxy(), $plain());

        return Outcome::speedup(...self::time($roxy, $plain), target: $target);
    }

    /** @return array{float, float} Nanoseconds a call. */
    public static function time(\Closure $first, \Closure $second): array
    {
        return self::medians(self::round($first), self::round($second), self::ROUNDS);
    }

    /**
     * @param \Closure(): (int|float) $first Takes one measurement, as does $second.
     * @param \Closure(): (int|float) $second
     * @return array{float, float}
     */
    public static function medians(\Closure $first, \Closure $second, int $rounds): array
    {
        $firsts = [];
        $seconds = [];
        for ($round = 0; $round < $rounds; $round++) {
            $firsts[] = $first();
            $seconds[] = $second();
        }
        sort($firsts);
        sort($seconds);

        return [(float) $firsts[intdiv($rounds, 2)], (float) $seconds[intdiv($rounds, 2)]];
    }

    /** Throws unless the replies are the same JSON, the order of members aside. */
    public static function checkReplies(string $roxy, string $plain): void
    {
        if (self::canonical(json_decode($roxy)) !== self::canonical(json_decode($plain))) {
            $excerpt = static fn(string $json): string => strlen($json) > 600
                ? substr($json, 0, 300) . ' ... ' . substr($json, -300)
                : $json;
            throw new \RuntimeException("the replies differ\n  roxy:  {$excerpt($roxy)}\n  plain: {$excerpt($plain)}");
        }
    }

    private static function canonical(mixed $value): string
    {
        if (!is_array($value) && !is_object($value)) {
            return Json::encode($value);
        }
        $members = array_map(self::canonical(...), (array) $value);
        ksort($members);

        return get_debug_type($value) . md5(serialize($members));
    }

    /** @return \Closure(): float Times one round of $work. */
    private static function round(\Closure $work): \Closure
    {
        $work();
        $calls = 0;
        for ($end = hrtime(true) + self::ROUND_NANOSECONDS; hrtime(true) < $end; $calls++) {
            $work();
        }
        $calls = max($calls, 1);

        return static function () use ($work, $calls): float {
            $start = hrtime(true);
            for ($left = $calls; $left > 0; $left--) {
                $work();
            }

            return (hrtime(true) - $start) / $calls;
        };
    }
}
