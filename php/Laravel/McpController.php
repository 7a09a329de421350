<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Http\Request;
use Petstack\Roxy\Transport\HttpFoundationAdapter;
use Symfony\Component\HttpFoundation\Response;

/**
 * Builds the server for each request, so that a long-lived worker keeps nothing of it.
 *
 * @internal
 */
final class McpController
{
    public function __invoke(Request $request): Response
    {
        $mount = Routes::mountOf($request->route());
        $factory = new ServerFactory($mount['server']);
        $server = $factory->create($mount['public'] ? ['requirePrincipal' => false] : []);

        $principal = $mount['public'] && !GuardUsers::mayKnow($request) ? null : $factory->users->of($request);

        return (new HttpFoundationAdapter($server))->handle($request, $principal);
    }
}
