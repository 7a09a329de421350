<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// A mounted route against an empty one. Laravel 13 needs a newer PHP than the other rows, so it is raced in a child.

$race = static function (string $middleware): Outcome {
    [$php, $extension] = [(string) getenv('ROXY_PHP_85'), (string) getenv('ROXY_EXTENSION_85')];
    if (!is_executable($php) || !is_file($extension)) {
        throw new \RuntimeException('set ROXY_PHP_85 and ROXY_EXTENSION_85 to PHP 8.5 and its build of the extension');
    }
    $command = ['env', "ROXY_EXTENSION={$extension}", $php, dirname(__DIR__) . '/laravel.php', $middleware];
    exec(implode(' ', array_map(escapeshellarg(...), $command)), $output, $status);

    return $status === 0
        ? new Outcome(...json_decode($output[0], associative: true))
        : throw new \RuntimeException(implode("\n", $output));
};

return [
    'laravel_add' => static fn(): Outcome => $race(''),

    'laravel_add_auth' => static fn(): Outcome => $race('auth:api'),
];
