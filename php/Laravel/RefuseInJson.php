<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Http\Request;
use Symfony\Component\HttpFoundation\Response;

/**
 * Makes the route's middleware refuse as an MCP client expects: with a challenge, and never with a login page.
 *
 * @internal
 */
final class RefuseInJson
{
    /** @param \Closure(Request): Response $next */
    public function handle(Request $request, \Closure $next): Response
    {
        // Laravel goes by the first type alone.
        $accepted = $request->headers->get('Accept') ?? '*/*';
        if (!str_starts_with($accepted, 'application/json,')) {
            $others = (string) preg_replace('~application/json[^,]*,?~i', replacement: '', subject: $accepted);
            $request->headers->set('Accept', "application/json, {$others}");
        }
        $response = $next($request);
        if (
            $response->getStatusCode() === Response::HTTP_UNAUTHORIZED
            && !$response->headers->has('WWW-Authenticate')
        ) {
            $response->headers->set('WWW-Authenticate', 'Bearer');
        }

        return $response;
    }
}
