<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

/** One line of the report. */
final class Outcome
{
    /** @param bool|null $met Null for a row that has no target. */
    public function __construct(
        public readonly string $roxy,
        public readonly string $baseline,
        public readonly string $comparison,
        public readonly string $target = '',
        public readonly ?bool $met = null,
    ) {}

    /** Compares two times in nanoseconds; $target is how many times as fast roxy must be. */
    public static function speedup(float $roxy, float $plain, ?float $target): self
    {
        return new self(
            self::duration($roxy),
            self::duration($plain),
            sprintf('%.2fx', $plain / $roxy),
            $target === null ? '' : ">= {$target}x",
            $target === null ? null : ($plain / $roxy) >= $target,
        );
    }

    /** Compares two times in nanoseconds; roxy may take $allowedMs longer. */
    public static function overhead(float $roxy, float $bare, int $allowedMs): self
    {
        $extraMs = ($roxy - $bare) / 1e6;

        return new self(
            self::duration($roxy),
            self::duration($bare),
            sprintf('%+.2f ms', $extraMs),
            "<= +{$allowedMs} ms",
            $extraMs <= $allowedMs,
        );
    }

    /** Compares two sizes in KiB; the first may be $allowedMiB larger. */
    public static function growth(int $size, int $baseline, int $allowedMiB): self
    {
        $extra = ($size - $baseline) / 1024;

        return new self(
            sprintf('%.1f MiB', $size / 1024),
            sprintf('%.1f MiB', $baseline / 1024),
            sprintf('%+.2f MiB', $extra),
            "<= +{$allowedMiB} MiB",
            $extra <= $allowedMiB,
        );
    }

    public static function duration(float $nanoseconds): string
    {
        return $nanoseconds < 1e6 ? sprintf('%.2f us', $nanoseconds / 1e3) : sprintf('%.2f ms', $nanoseconds / 1e6);
    }
}
