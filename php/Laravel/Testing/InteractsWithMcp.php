<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Testing;

use Illuminate\Testing\TestResponse;
use Petstack\Roxy\Testing\Connection;
use Petstack\Roxy\Testing\TestClient;

/** @require-extends \Illuminate\Foundation\Testing\TestCase */
trait InteractsWithMcp
{
    /** A client of a mounted server. It passes the route's middleware, and follows actingAs() and withToken(). */
    protected function mcp(string $uri = '/mcp', string $revision = Connection::STATELESS): TestClient
    {
        $post = fn(array $headers, string $body): TestResponse => $this->call(
            'POST',
            $uri,
            cookies: $this->prepareCookiesForJsonRequest(),
            server: $this->transformHeadersToServerVars($headers),
            content: $body,
        );

        return new TestClient(new RouteEndpoint(url($uri), $post), $revision);
    }
}
