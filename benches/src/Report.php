<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

final class Report
{
    private const LINE = "%-22s %11s %11s %11s %12s  %s\n";

    /**
     * Runs the rows. A missed target is only reported, since it may be the machine's doing.
     *
     * @param array<string, \Closure(): Outcome> $rows
     * @return bool False if a row could not be measured, as when its replies are wrong.
     */
    public static function print(array $rows): bool
    {
        printf(
            "PHP %s, %s catalog. Medians of interleaved rounds; roxy validates, plain PHP does not.\n\n",
            PHP_VERSION,
            Catalog::realFile() === null ? 'generated' : 'real',
        );
        printf(self::LINE, 'row', 'roxy', 'baseline', 'comparison', 'target', '');
        $measured = true;
        foreach ($rows as $name => $measure) {
            try {
                $row = $measure();
            } catch (\RuntimeException $failure) {
                printf("%-22s FAILED: %s\n", $name, $failure->getMessage());
                $measured = false;
                continue;
            }
            $verdict = match ($row->met) {
                true => 'pass',
                false => 'MISS',
                null => '',
            };
            printf(self::LINE, $name, $row->roxy, $row->baseline, $row->comparison, $row->target, $verdict);
        }

        return $measured;
    }
}
