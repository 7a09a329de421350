<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\RandomJson;

/** A fixed number of seeded rounds, or as many as fit into ROXY_FUZZ_SECONDS, from the seed ROXY_FUZZ_SEED on. */
abstract class FuzzTestCase extends ApiTestCase
{
    protected RandomJson $random;

    protected Mutator $mutator;

    /** @param \Closure(): string $round Names how the round went. */
    protected function fuzz(int $rounds, \Closure $round, string ...$expectedOutcomes): void
    {
        $first = (int) getenv('ROXY_FUZZ_SEED');
        $seconds = (int) getenv('ROXY_FUZZ_SECONDS');
        $deadline = time() + $seconds;
        $outcomes = [];
        for ($seed = $first; $seed < ($first + $rounds) || time() < $deadline; $seed++) {
            $this->random = new RandomJson($seed);
            $this->mutator = new Mutator($this->random);
            $this->log->records = [];
            $this->received = [];
            try {
                $outcome = $round();
            } catch (\Throwable $failure) {
                self::fail("With ROXY_FUZZ_SEED={$seed}: {$failure}\n{$this->log->text()}");
            }
            $outcomes[$outcome] = ($outcomes[$outcome] ?? 0) + 1;
        }
        self::assertSame([], array_diff($expectedOutcomes, array_keys($outcomes)), 'No round got this far.');
        if ($seconds > 0) {
            fprintf(STDERR, "\n%s, seeds %d to %d: %s\n", $this->getName(), $first, $seed - 1, json_encode($outcomes));
        }
    }

    protected function oneIn(int $cases): bool
    {
        return $this->random->random->getInt(1, $cases) === 1;
    }
}
