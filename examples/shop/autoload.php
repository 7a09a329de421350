<?php

declare(strict_types=1);

// Stands in for Composer's autoloader.

spl_autoload_register(static function (string $class): void {
    foreach (['Shop\\' => __DIR__ . '/src', 'Petstack\\Roxy\\' => __DIR__ . '/../../php'] as $prefix => $root) {
        $file = $root . '/' . strtr(substr($class, strlen($prefix)), from: '\\', to: '/') . '.php';
        if (str_starts_with($class, $prefix) && is_file($file)) {
            require $file;
        }
    }
});
