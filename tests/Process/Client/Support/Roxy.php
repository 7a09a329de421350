<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client\Support;

use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Php;

/** A finished run of bin/roxy. */
final class Roxy
{
    private function __construct(
        public readonly int $exitCode,
        public readonly string $output,
        public readonly string $errors,
    ) {}

    public static function path(): string
    {
        return dirname(__DIR__, levels: 4) . '/bin/roxy';
    }

    /**
     * @param list<string> $arguments
     * @param array<string, string> $environment Added to this process's own.
     */
    public static function run(array $arguments, array $environment = [], string $input = ''): self
    {
        return self::spawn(Php::command([], self::path(), ...$arguments), $environment, $input);
    }

    /**
     * @param list<string> $command
     * @param array<string, string> $environment
     */
    public static function spawn(
        array $command,
        array $environment = [],
        string $input = '',
        ?string $directory = null,
    ): self {
        $streams = [tmpfile(), tmpfile(), tmpfile()];
        fwrite($streams[0], $input);
        rewind($streams[0]);
        $exitCode = proc_close(proc_open($command, $streams, $pipes, $directory, [...getenv(), ...$environment]));
        $read = static fn(mixed $stream): string => file_get_contents(stream_get_meta_data($stream)['uri']);

        return new self($exitCode, $read($streams[1]), $read($streams[2]));
    }

    /** @return array<string, mixed> */
    public function json(): array
    {
        return Json::decode($this->output);
    }
}
