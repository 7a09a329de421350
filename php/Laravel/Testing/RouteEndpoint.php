<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Testing;

use Illuminate\Http\Request;
use Illuminate\Routing\Router;
use Illuminate\Testing\TestResponse;
use Petstack\Roxy\Laravel\Routes;
use Petstack\Roxy\Laravel\Roxy;
use Petstack\Roxy\Server;
use Petstack\Roxy\Testing\Endpoint;
use Petstack\Roxy\Testing\Posted;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpFoundation\StreamedResponse;

/**
 * A mounted route, reached through the application's HTTP kernel. A stream arrives whole, when it has ended.
 *
 * @internal
 */
final class RouteEndpoint implements Endpoint
{
    /** @param \Closure(array<string, string>, string): TestResponse<Response> $post */
    public function __construct(
        private readonly string $url,
        private readonly \Closure $post,
    ) {}

    #[\Override]
    public function server(): Server
    {
        $route = app(Router::class)->getRoutes()->match(Request::create($this->url, 'POST'));

        return Roxy::server(Routes::mountOf($route)['server']);
    }

    #[\Override]
    public function post(array $headers, string $body, \Closure $write): Posted
    {
        $response = ($this->post)($headers, $body);
        $base = $response->baseResponse;
        $isStream = $base instanceof StreamedResponse;
        if ($isStream) {
            $write($response->streamedContent());
        }

        return new Posted(
            $base->getStatusCode(),
            $base->headers->get('Mcp-Session-Id'),
            $isStream ? null : (string) $base->getContent(),
        );
    }
}
