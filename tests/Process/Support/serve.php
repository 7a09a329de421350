<?php

declare(strict_types=1);

// Usage: php serve.php fastCgi|listen SCRIPT [OPTIONS_JSON]
// For tests in other languages: serves a script over HTTP, prints its URL, and stops at end of input.

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\WebServer;

require dirname(__DIR__, levels: 2) . '/bootstrap.php';

$app = new App($argv[2], Json::decode($argv[3] ?? '{}'));
$server = $argv[1] === 'listen' ? WebServer::listen($app) : WebServer::fastCgi($app);
echo $server->url(), "\n";
stream_get_contents(STDIN);
fwrite(STDERR, $server->app->log());
