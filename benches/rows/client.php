<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Calls a second that a client makes to a roxy server. The baseline is the official TypeScript client.

use Petstack\Roxy\Client;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Process\Support\WebServer;

$node = dirname(__DIR__, levels: 2) . '/scripts/node';

/** @param string|list<string> $server */
$race = static function (string|array $server, int $calls, int $atOnce) use ($node): Outcome {
    $client = new Client($server);
    $add = array_values(Workload::ADD);
    $roxy = static function () use ($client, $add, $calls, $atOnce): float {
        $start = hrtime(true);
        $results = $atOnce === 1 ? [] : $client->callTools(array_fill(0, $calls, $add), concurrency: $atOnce);
        for ($call = 0; $call < $calls; $call++) {
            $result = $results[$call] ?? $client->callTool(...$add);
            if ($result->text !== '5') {
                throw new \RuntimeException("not the sum: {$result->text}");
            }
        }

        return ($calls / (hrtime(true) - $start)) * 1e9;
    };

    // The first run installs Node and its packages, which takes longer than a reply may.
    exec(escapeshellarg($node) . ' --version');
    $app = new App(dirname(__DIR__) . '/typescript-client.mjs');
    $peer = $app->spawn([$node, $app->script, Json::encode($server)]);
    $typescript = static function () use ($app, $peer, $calls, $atOnce): float {
        $peer->write("{$calls} {$atOnce}\n");

        return (float) (
            $peer->readLine() ?? throw new \RuntimeException("the TypeScript client failed: {$app->log()}")
        );
    };

    // Lets V8 finish optimizing.
    Race::medians($roxy, $typescript, rounds: 5);

    return Rate::outcome(...Race::medians($roxy, $typescript, rounds: 11), target: 2);
};

$overStdio = static fn(int $atOnce): Outcome => $race(
    Php::command([], dirname(__DIR__) . '/add-server.php'),
    5000,
    $atOnce,
);

$overHttp = static function (int $atOnce) use ($race): Outcome {
    $code = new CatalogCode();
    $server = WebServer::listen(new App($code->script("({$code->roxyServer()})->listen('127.0.0.1:0');")));

    return $race($server->url(), 1000, $atOnce);
};

return [
    'client_stdio' => static fn(): Outcome => $overStdio(1),
    'client_stdio_16' => static fn(): Outcome => $overStdio(16),
    'client_http' => static fn(): Outcome => $overHttp(1),
    'client_http_16' => static fn(): Outcome => $overHttp(16),
];
