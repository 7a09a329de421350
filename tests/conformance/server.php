<?php

declare(strict_types=1);

// The server that the MCP conformance suite expects, written with the public API alone.

use Petstack\Roxy\Server;

$server = new Server(name: 'roxy-conformance', subscriptions: true);
foreach (['tools', 'schemas', 'asking', 'resources', 'prompts'] as $part) {
    require __DIR__ . ("/definitions/{$part}.php")($server);
}
$server->run();
