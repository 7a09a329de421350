<?php

declare(strict_types=1);

// Usage: php test-client.php URL REVISION TOOL EXPECTED_TEXT

use App\Kernel;
use Petstack\Roxy\Symfony\Testing\KernelEndpoint;
use Petstack\Roxy\Testing\TestClient;

require __DIR__ . '/vendor/autoload.php';

$client = new TestClient(new KernelEndpoint(Kernel::fromDotEnv(), $argv[1]), $argv[2], [
    'Authorization' => 'Bearer ada-token',
]);

$client->answering()->answering()->call($argv[3])->assertText($argv[4]);
echo $argv[4];
