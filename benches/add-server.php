<?php

declare(strict_types=1);

// The smallest stdio server. It stands alone, so that starting it loads no other file.

use Petstack\Roxy\Server;

$number = ['type' => 'number'];

(new Server())->tool(
    name: 'add',
    description: 'Add two numbers',
    inputSchema: ['type' => 'object', 'properties' => ['a' => $number, 'b' => $number], 'required' => ['a', 'b']],
    handler: static fn(array $arguments): string => (string) ($arguments['a'] + $arguments['b']),
)->run();
