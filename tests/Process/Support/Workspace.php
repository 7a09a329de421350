<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A private temporary folder that lasts as long as this object. */
final class Workspace
{
    public readonly string $path;

    public function __construct()
    {
        // Short, because the paths of sockets in it are limited to about 100 bytes.
        $this->path = sys_get_temp_dir() . '/roxy-test-' . bin2hex(random_bytes(4));
        mkdir($this->path, 0o700);
    }

    public function __destruct()
    {
        exec('rm -rf ' . escapeshellarg($this->path));
    }

    /** @return list<string> None if the file does not exist. */
    public function lines(string $name): array
    {
        return is_file("{$this->path}/{$name}") ? file("{$this->path}/{$name}", FILE_IGNORE_NEW_LINES) : [];
    }

    /** Returns the file's path. */
    public function write(string $name, string $contents): string
    {
        file_put_contents("{$this->path}/{$name}", $contents);

        return "{$this->path}/{$name}";
    }
}
