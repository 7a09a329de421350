<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Psr\Log\AbstractLogger;

final class RecordingLogger extends AbstractLogger
{
    /** @var list<array{level: mixed, message: string, context: array}> */
    public array $records = [];

    public function log(mixed $level, mixed $message, array $context = []): void
    {
        $this->records[] = ['level' => $level, 'message' => (string) $message, 'context' => $context];
    }

    /** Everything that was logged, context included. */
    public function text(): string
    {
        $lines = [];
        array_walk_recursive($this->records, static function (mixed $value) use (&$lines): void {
            $lines[] = $value instanceof \Throwable ? $value->getMessage() : (string) $value;
        });

        return implode("\n", $lines);
    }
}
