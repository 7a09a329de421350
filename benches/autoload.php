<?php

declare(strict_types=1);

// Servers are started with the process tests' own classes.
require dirname(__DIR__) . '/tests/bootstrap.php';

spl_autoload_register(static function (string $class): void {
    $prefix = 'Petstack\\Roxy\\Benches\\';
    if (str_starts_with($class, $prefix)) {
        require __DIR__ . '/src/' . substr($class, strlen($prefix)) . '.php';
    }
});
