<?php

declare(strict_types=1);

// Usage: cargo metadata | php licenses.php
// Prints the licences of the crates in a build. Most of them ask to accompany a binary.

/** @var array{packages: list<array{name: string, version: string, license: ?string, source: ?string, manifest_path: string}>} $metadata */
$metadata = json_decode((string) stream_get_contents(STDIN), associative: true, flags: JSON_THROW_ON_ERROR);

$cratesByText = [];
foreach ($metadata['packages'] as $crate) {
    if ($crate['source'] === null) {
        continue;
    }
    $folder = dirname($crate['manifest_path']);
    $files = preg_grep('~/(licen[cs]e|copying|notice)[^/]*$~i', array_filter(glob("{$folder}/*"), is_file(...)));
    $texts = $files === [] ? ["Licensed under {$crate['license']}."] : array_map(file_get_contents(...), $files);
    foreach ($texts as $text) {
        $cratesByText[trim($text)][] = "{$crate['name']} {$crate['version']}";
    }
}

foreach ($cratesByText as $text => $crates) {
    echo str_repeat('=', times: 80), "\n", wordwrap(implode(', ', $crates), width: 80), "\n\n{$text}\n\n";
}
