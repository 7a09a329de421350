<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Testing;

use Illuminate\Auth\AuthManager;
use Illuminate\Contracts\Auth\Authenticatable;
use Illuminate\Contracts\Auth\Guard;
use Illuminate\Contracts\Session\Session;
use Illuminate\Http\Request;
use Illuminate\Routing\Router;
use Illuminate\Testing\TestResponse;
use Petstack\Roxy\Laravel\Internals;
use Petstack\Roxy\Laravel\Routes;
use Petstack\Roxy\Laravel\ServerFactory;
use Petstack\Roxy\Server;
use Petstack\Roxy\Testing\Endpoint;
use Petstack\Roxy\Testing\Posted;
use Symfony\Component\HttpFoundation\Response;

/**
 * A mounted route, reached through the application's HTTP kernel.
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
        return $this->factory()->create();
    }

    #[\Override]
    public function runTask(string $id): bool
    {
        $factory = $this->factory();
        /** @var array<string, Guard> $guards */
        $guards = Internals::get(app(AuthManager::class), 'guards');
        $userOf = static fn(Guard $guard): ?Authenticatable => $guard->hasUser() ? $guard->user() : null;
        $users = array_filter(array_map($userOf, $guards));
        $session = app(Session::class)->all();
        // actingAs() and withSession() leave nothing in the request.
        $factory->bridge->test = static function () use ($users, $session): void {
            app(Session::class)->put($session);
            foreach ($users as $guard => $user) {
                app(AuthManager::class)->guard($guard)->setUser($user);
            }
        };

        return $factory->runTask($id);
    }

    #[\Override]
    public function post(array $headers, string $body, \Closure $write): Posted
    {
        return Posted::read(($this->post)($headers, $body)->baseResponse, $write);
    }

    private function factory(): ServerFactory
    {
        $route = app(Router::class)->getRoutes()->match(Request::create($this->url, 'POST'));

        return new ServerFactory(Routes::mountOf($route)['server']);
    }
}
