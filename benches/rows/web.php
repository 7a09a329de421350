<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// One `add` from the catalog over HTTP, under load from wrk.

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\WebServer;

$behindNginx = static fn(string $script): HttpLoad => new HttpLoad(WebServer::fastCgi(new App($script, ini: [
    'opcache.file_update_protection' => '0',
])));

/** @return array{Outcome, Outcome} The rate and the p99 latency, both from one race. */
$againstRmcp = static function (): array {
    static $outcomes = null;
    if ($outcomes === null) {
        [$roxy, $rmcp] = [HttpLoad::onListen(), Rmcp::onHttp()];
        $outcomes = [$roxy->against($rmcp, target: 2), Outcome::speedup($roxy->p99(), $rmcp->p99(), target: 1)];
    }

    return $outcomes;
};

return [
    // Each request builds the catalog, and each side loads two files.
    'fpm_add' => static function () use ($behindNginx): Outcome {
        $code = new CatalogCode();
        $roxy = $behindNginx($code->script("(require '{$code->script("return {$code->roxyServer()};")}')->run();"));
        $plain = $behindNginx($code->script(
            "require '"
            . dirname(__DIR__)
            . "/src/Plain.php'; header('Content-Type: application/json'); echo Plain::text({$code->plainHandlers()}, file_get_contents('php://input'));",
        ));
        Race::checkReplies($roxy->reply(), $plain->reply());

        return $roxy->against($plain, target: 0.9);
    },

    'listen_add' => static fn(): Outcome => $againstRmcp()[0],

    'listen_add_p99' => static fn(): Outcome => $againstRmcp()[1],
];
