<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Process\Support\Proc;
use Petstack\Roxy\Tests\Support\ApiTestCase;

/**
 * The system ends a test, or a process that it starts, if it takes too much memory or processor time.
 * A busy machine uses up neither.
 */
abstract class CappedTestCase extends ApiTestCase
{
    private const BYTES = 1 << 30;

    private const SECONDS = 30;

    private array $limits;

    protected function setUp(): void
    {
        parent::setUp();
        $this->iniSet('memory_limit', '-1');
        $this->limits = array_map(static fn(int|string $limit): int => $limit === 'unlimited'
            ? POSIX_RLIMIT_INFINITY
            : $limit, posix_getrlimit());
        $usage = getrusage();
        posix_setrlimit(
            POSIX_RLIMIT_AS,
            (Proc::statistic(getmypid(), 'VmSize') << 10) + self::BYTES,
            $this->limits['hard totalmem'],
        );
        posix_setrlimit(
            POSIX_RLIMIT_CPU,
            $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec'] + self::SECONDS,
            $this->limits['hard cpu'],
        );
    }

    protected function tearDown(): void
    {
        posix_setrlimit(POSIX_RLIMIT_AS, $this->limits['soft totalmem'], $this->limits['hard totalmem']);
        posix_setrlimit(POSIX_RLIMIT_CPU, $this->limits['soft cpu'], $this->limits['hard cpu']);
        parent::tearDown();
    }

    protected static function nest(string $open, string $innermost, string $close, int $depth): string
    {
        return str_repeat($open, $depth) . $innermost . str_repeat($close, $depth);
    }
}
