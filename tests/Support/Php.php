<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use PHPUnit\Framework\Assert;

/** A finished run of the PHP binary that runs the tests. */
final class Php
{
    private function __construct(
        public readonly int $exitCode,
        public readonly string $output,
        public readonly string $errors,
    ) {}

    /** @param list<string> $arguments */
    public static function withExtension(array $arguments, ?string $directory = null): self
    {
        $extension = (string) getenv('ROXY_EXTENSION');
        $loading = $extension === '' ? [] : ['-d', 'extension=' . realpath($extension)];

        return self::run([...$loading, ...$arguments], $directory);
    }

    /** @param list<string> $arguments */
    public static function run(array $arguments, ?string $directory = null): self
    {
        $settings = [
            '-d',
            'error_reporting=-1',
            '-d',
            'display_errors=stderr',
            '-d',
            'log_errors=0',
            '-d',
            'error_log=',
        ];
        $errors = tmpfile();
        $streams = [['file', '/dev/null', 'r'], ['pipe', 'w'], $errors];
        $process = proc_open([PHP_BINARY, ...$settings, ...$arguments], $streams, $pipes, $directory);
        $output = stream_get_contents($pipes[1]);
        $exitCode = proc_close($process);
        rewind($errors);

        return new self($exitCode, $output, stream_get_contents($errors));
    }

    /** The output of a run that must have had no trouble. */
    public function cleanOutput(): string
    {
        Assert::assertSame('', $this->errors);
        Assert::assertSame(0, $this->exitCode, $this->output);

        return $this->output;
    }
}
