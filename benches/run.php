<?php

declare(strict_types=1);

// Usage: ROXY_EXTENSION=target/roxy.so php benches/run.php [--list] [ROW...]
// A row may be a pattern, such as 'catalog_*'. ROXY_TEST_DATA names the folder with the real catalog.

use Petstack\Roxy\Benches\Report;
use Petstack\Roxy\Tests\Process\Support\Php;

require __DIR__ . '/autoload.php';

if (getenv('ROXY_BENCH_CONFIGURED') === false) {
    // Opcache leaves a file alone for two seconds after it was written, and the catalogs are new.
    $ini = ['opcache.enable_cli' => '1', 'opcache.file_update_protection' => '0', 'memory_limit' => '1G'];
    putenv('ROXY_BENCH_CONFIGURED=1');
    pcntl_exec(PHP_BINARY, [...Php::options($ini), ...$argv]);
}

$rows = [];
foreach ([
    'calls',
    'catalog',
    'web',
    'process',
    'features',
    'typed',
    'access',
    'tasks',
    'search',
    'laravel',
    'client',
    'payloads',
    'scaling',
] as $group) {
    // In a scope of its own.
    $rows += (static fn(): array => require __DIR__ . "/rows/{$group}.php")();
}

$patterns = array_slice($argv, 1);
$chosen = $patterns === [] ? $rows : [];
foreach ($patterns as $pattern) {
    $matching = array_filter($rows, static fn(string $name): bool => fnmatch($pattern, $name), ARRAY_FILTER_USE_KEY);
    if ($matching === []) {
        echo 'Rows: ', implode(' ', array_keys($rows)), "\n";
        exit($pattern === '--list' ? 0 : 2);
    }
    $chosen += $matching;
}

exit(Report::print($chosen) ? 0 : 1);
