<?php

declare(strict_types=1);

// The tests need no Composer install: the few libraries that they use come from the system's packages.
set_include_path(get_include_path() . PATH_SEPARATOR . '/usr/share/php');

spl_autoload_register(static function (string $class): void {
    $roots = [
        'Petstack\\Roxy\\Tests\\' => __DIR__,
        'Petstack\\Roxy\\' => dirname(__DIR__) . '/php',
        'Psr\\' => 'Psr',
        'Nyholm\\' => 'Nyholm',
        'Http\\Message\\' => 'Http/Message',
    ];
    foreach ($roots as $prefix => $root) {
        if (!str_starts_with($class, $prefix)) {
            continue;
        }
        $file = stream_resolve_include_path($root . '/' . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php');
        if ($file !== false) {
            require_once $file;
        }

        return;
    }
});
