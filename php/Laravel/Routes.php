<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Foundation\Http\Middleware\PreventRequestForgery;
use Illuminate\Foundation\Http\Middleware\VerifyCsrfToken;
use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Petstack\Roxy\Framework\ServerOptions;

/**
 * Puts servers on routes, in a form that `route:cache` can store.
 *
 * @internal
 */
final class Routes
{
    /** @param array{server: string, public: bool} $mount */
    public static function mount(string $uri, array $mount): Route
    {
        $route = self::add(['POST', 'GET', 'DELETE', 'OPTIONS'], $uri, $mount);
        // Before the middleware of any enclosing group.
        $route->setAction([
            ...$route->action,
            'middleware' => [RefuseInJson::class, ...$route->middleware()],
        ]);

        // That group checks no CSRF token, and excluding a middleware slows every request.
        if (in_array('api', $route->middleware(), strict: true)) {
            return $route;
        }

        // Clients have no CSRF token. The server checks Origin instead, and takes no body that a form can send.
        return $route->withoutMiddleware(
            class_exists(PreventRequestForgery::class) ? PreventRequestForgery::class : VerifyCsrfToken::class,
        );
    }

    /** Clients read the metadata before they have a token, so it is outside the endpoint's middleware. */
    public static function mountOAuthMetadata(): void
    {
        // A configuration that was cached before the package was installed has none.
        /** @var array<string, array{oauth?: array{resource?: string|null}|null}> $servers */
        $servers = config('roxy.servers', []);
        foreach ($servers as $name => $config) {
            $resource = $config['oauth']['resource'] ?? null;
            if ($resource !== null) {
                self::add(['GET', 'OPTIONS'], ServerOptions::metadataPath($resource), [
                    'server' => $name,
                    'public' => false,
                ]);
            }
        }
    }

    /** @return array<string, string|null> The URL of each route of a server, by its pattern. Null if it has parameters. */
    public static function urlsOf(string $server, ?string $host): array
    {
        $urls = [];
        foreach (app(Router::class)->getRoutes()->get('POST') as $route) {
            if ($route->getAction('roxy.server') !== $server) {
                continue;
            }
            $domain = $route->getDomain() ?? $host ?? request()->getHttpHost();
            $path = '/' . ltrim($route->uri(), characters: '/');
            $urls[(string) $route->getDomain() . $path] = $route->parameterNames() === []
                ? request()->getScheme() . "://{$domain}{$path}"
                : null;
        }

        return $urls;
    }

    /** @return array{server: string, public: bool} */
    public static function mountOf(Route $route): array
    {
        /** @var array{server: string, public: bool} */
        return (
            $route->getAction('roxy') ?? throw new \LogicException(
                "The route {$route->uri()} was not made by Route::mcp().",
            )
        );
    }

    /**
     * @param list<string> $methods
     * @param array{server: string, public: bool} $mount
     */
    private static function add(array $methods, string $uri, array $mount): Route
    {
        return app(Router::class)->match($methods, $uri, [
            'uses' => '\\' . McpController::class . '@__invoke',
            'roxy' => $mount,
        ]);
    }
}
