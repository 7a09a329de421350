<?php

declare(strict_types=1);

// Run in a project that has required roxy/mcp. It throws unless the extension and the package work together.

use Petstack\Roxy\Server;
use Petstack\Roxy\Testing\TestClient;

require getcwd() . '/vendor/autoload.php';

$server = (new Server())->tool('add', 'Adds.', ['type' => 'object'], static fn(array $terms) => [
    'sum' => array_sum($terms),
]);

(new TestClient($server))
    ->call('add', ['a' => 2, 'b' => 3])
    ->assertData(['sum' => 5]);
