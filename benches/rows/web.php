<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Build the catalog and answer one `add`, behind nginx and PHP-FPM, under load from wrk.

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\WebServer;

$serve = static fn(string $script): WebServer => WebServer::fastCgi(new App($script, ini: [
    'opcache.file_update_protection' => '0',
]));

$requestsPerSecond = static function (WebServer $server, string $json): float {
    $lua = $server->app->workspace->write('post.lua', "wrk.method = 'POST'\nwrk.body = [[{$json}]]\n");
    $command = ['wrk', '--threads', '1', '--connections', '32', '--duration', '1s', '--script', $lua, $server->url()];
    foreach (Workload::addHeaders() as $name => $value) {
        array_push($command, '--header', "{$name}: {$value}");
    }
    $report = $server->app->spawn($command)->finish();
    if (str_contains($report, 'Non-2xx') || preg_match('~Requests/sec:\s+([\d.]+)~', $report, $match) !== 1) {
        throw new \RuntimeException("wrk did not get clean replies:\n{$report}{$server->app->log()}");
    }

    return (float) $match[1];
};

return [
    'fpm_add' => static function () use ($serve, $requestsPerSecond): Outcome {
        $code = new CatalogCode();
        $json = Workload::request('tools/call', Workload::ADD);
        // Each side loads two files.
        $roxy = $serve($code->script("(require '{$code->script("return {$code->roxyServer()};")}')->run();"));
        $plain = $serve($code->script(
            "require '"
            . dirname(__DIR__)
            . "/src/Plain.php'; header('Content-Type: application/json'); echo Plain::text({$code->plainHandlers()}, file_get_contents('php://input'));",
        ));
        $reply = static fn(WebServer $server): string => $server
            ->request('POST', Workload::addHeaders(), $json)
            ->body();
        Race::checkReplies($reply($roxy), $reply($plain));

        [$roxyRate, $plainRate] = Race::medians(
            static fn(): float => $requestsPerSecond($roxy, $json),
            static fn(): float => $requestsPerSecond($plain, $json),
            rounds: 7,
        );
        $ratio = $roxyRate / $plainRate;

        return new Outcome(
            sprintf('%.0f/s', $roxyRate),
            sprintf('%.0f/s', $plainRate),
            sprintf('%.2fx', $ratio),
            '>= 0.9x',
            $ratio >= 0.9,
        );
    },
];
