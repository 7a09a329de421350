<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

final class Files
{
    /** @return list<string> Every file in a directory, at any depth. */
    public static function under(string $directory): array
    {
        if (!is_dir($directory)) {
            return [];
        }
        $entries = new \RecursiveDirectoryIterator($directory, \FilesystemIterator::SKIP_DOTS);
        $files = array_keys(iterator_to_array(new \RecursiveIteratorIterator($entries)));
        sort($files);

        return $files;
    }

    public static function remove(string $path): void
    {
        if (is_link($path) || is_file($path)) {
            unlink($path);

            return;
        }
        foreach (new \FilesystemIterator($path) as $entry) {
            self::remove($entry->getPathname());
        }
        rmdir($path);
    }
}
