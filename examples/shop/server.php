<?php

declare(strict_types=1);

// A shop as an MCP server. The same file serves stdio and HTTP:
//   php -d extension=target/roxy.so examples/shop/server.php
//   SHOP_DATABASE=shop.sqlite php -d extension=target/roxy.so -S 127.0.0.1:8080 examples/shop/server.php

use Petstack\Roxy\Server;
use Shop\Shop;
use Shop\Store;

require __DIR__ . '/autoload.php';

$database = getenv('SHOP_DATABASE');

(new Server())->register(new Shop($database === false ? new Store() : new Store($database)))->run();
