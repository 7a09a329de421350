<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// What each feature of access control adds to a call. The baseline is roxy without that feature.

use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Invocation;
use Petstack\Roxy\OAuth;
use Petstack\Roxy\Principal;
use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Psr\Log\NullLogger;

$state = new Workspace();

/** @return \Closure(): string Calls `add` through handleHttp(). */
$caller = static function (Server $server, string $bearer): \Closure {
    $json = Workload::request('tools/call', Workload::ADD);
    $headers = [...Workload::addHeaders(), 'Authorization' => "Bearer {$bearer}"];
    $server->addTool(Workload::addServer()->registry()->tool('add'));

    return static fn(): string => (string) $server->handleHttp(new HttpRequest('POST', $headers, $json))->body;
};

$againstOpen = static fn(Server $server, string $bearer = 'a token of no consequence'): Outcome => Race::againstPlain(
    $caller($server, $bearer),
    $caller(new Server(), $bearer),
    target: null,
);

return [
    'access_token' => static function () use ($againstOpen): Outcome {
        $bearer = bin2hex(random_bytes(32));

        return $againstOpen(new Server(tokens: [$bearer => new Principal('owner')]), $bearer);
    },

    'access_jwt' => static function () use ($againstOpen, $state): Outcome {
        $issuer = new Issuer();

        return $againstOpen(
            new Server(oauth: new OAuth(...$issuer->settings()), stateDir: $state->path),
            $issuer->token(),
        );
    },

    'access_rate_limit' => static fn(): Outcome => $againstOpen(new Server(
        rateLimit: new RateLimit(1_000_000_000, 60),
        stateDir: $state->path,
    )),

    'access_audit' => static fn(): Outcome => $againstOpen(new Server(logger: new NullLogger(), audit: true)),

    'access_middleware' => static fn(): Outcome => $againstOpen((new Server())->middleware(
        static fn(Invocation $call, callable $next): Result => $next(),
    )),

    // One JWT again and again, which needs a scope and is counted against a limit.
    'listen_access' => static function (): Outcome {
        $issuer = new Issuer();
        $options = sprintf(
            "oauth: new %s('%s', '%s', scopes: ['add']), rateLimit: new %s(1_000_000_000, 60)",
            OAuth::class,
            $issuer->url,
            Issuer::RESOURCE,
            RateLimit::class,
        );

        return HttpLoad::onListen($options, [
            'Authorization' => "Bearer {$issuer->token(['scope' => 'add'])}",
        ])->against(HttpLoad::onListen(), target: 0.7);
    },
];
