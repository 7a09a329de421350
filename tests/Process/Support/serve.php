<?php

declare(strict_types=1);

// Usage: php serve.php SCRIPT [OPTIONS_JSON]
// For tests in other languages: serves a script behind nginx, prints its URL, and stops at end of input.

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\WebServer;

require dirname(__DIR__, levels: 2) . '/bootstrap.php';

$server = WebServer::fastCgi(new App($argv[1], Json::decode($argv[2] ?? '{}')));
echo $server->url(), "\n";
stream_get_contents(STDIN);
fwrite(STDERR, $server->app->log());
