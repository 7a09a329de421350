<?php

declare(strict_types=1);

// Usage: php -d extension=PATH_OF_ROXY_SO examples/demo.php PATH_OF_ROXY_SO
// Shops at examples/shop as an MCP client would, and shows what comes back.

use Petstack\Roxy\Server;
use Petstack\Roxy\Testing\TestClient;
use Shop\Shop;
use Shop\Store;

require __DIR__ . '/shop/autoload.php';

$server = (new Server())->register(new Shop(new Store()));
$client = new TestClient($server);
$lines = [['sku' => 'TEA-GREEN', 'quantity' => 2], ['sku' => 'MUG']];
$order = $client->answering()->call('create_order', ['lines' => $lines]);

$steps = [
    'The schema of create_order, from its PHP types' => json_encode($server
        ->registry()
        ->tool('create_order')->inputSchema),
    'search_products for "tea"' => $client->call('search_products', ['query' => 'tea'])->assertOk()->text,
    'Bad arguments never reach the handler' => $client
        ->call('create_order', [
            'lines' => [['sku' => 'MUG', 'quantity' => 0]],
            'shipping' => 'drone',
        ])
        ->assertError()->error,
    'create_order asks the user' => $order->assertAsked()->questions[0],
    'The user agrees' => $order->assertOk()->text,
    'The client sends that answer again, and no second order is placed' => $order
        ->replay()
        ->assertError('answered before')->error,
    'shop://products/MUG, of which one has gone' => $client->read('shop://products/MUG')->assertOk()->text,
    'Completing the SKU "TEA"' => json_encode($client->complete('shop://products/{sku}', 'sku', typed: 'TEA')->data),
    'To use the shop from an MCP client, give the client this command' =>
        PHP_BINARY . " -d extension={$argv[1]} " . __DIR__ . '/shop/server.php',
];
foreach ($steps as $title => $shown) {
    echo "\n{$title}:\n{$shown}\n";
}
