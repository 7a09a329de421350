<?php

declare(strict_types=1);

// The server that the MCP conformance suite expects, written with the public API alone.

use Petstack\Roxy\Server;

// The suite leaves earlier subscriptions open while it tests the next, which takes more than two streams.
$server = new Server(name: 'roxy-conformance', subscriptions: true, maxStreams: 4);
foreach (['tools', 'schemas', 'asking', 'resources', 'prompts', 'tasks'] as $part) {
    $define = require __DIR__ . "/definitions/{$part}.php";
    $define($server);
}
PHP_SAPI === 'cli' ? $server->listen('127.0.0.1:0') : $server->run();
