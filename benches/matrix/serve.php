<?php

declare(strict_types=1);

$settings = json_decode(getenv('ROXY_OPTIONS'));
putenv("ROXY_FEATURE={$settings->feature}");
$build = require __DIR__ . '/server.php';
$server = $build($settings->size, getenv('ROXY_WORKSPACE') . '/state');
count($argv ?? []) > 1 ? $server->listen('127.0.0.1:0') : $server->run();
