<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Cache\ArrayStore;
use Illuminate\Cache\RateLimiter;
use Illuminate\Cache\Repository;
use Illuminate\Contracts\Http\Kernel as HttpKernel;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Http\Response;
use Illuminate\Routing\Events\RouteMatched;
use Illuminate\Routing\Middleware\ThrottleRequests;
use Illuminate\Routing\Pipeline;
use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Illuminate\Session\NullSessionHandler;
use Illuminate\Session\Store;
use Illuminate\Support\Defer\DeferredCallback;
use Illuminate\Support\Defer\DeferredCallbackCollection;
use Illuminate\Support\Facades\Facade;
use Petstack\Roxy\Framework\Destination;
use Petstack\Roxy\Framework\Replay;
use Petstack\Roxy\Principal;
use Symfony\Component\HttpFoundation\Response as BaseResponse;

/**
 * Sends a rebuilt request through the global middleware and its route's, to a call in the controller's place.
 *
 * @internal
 */
final class RouteReplay extends Replay
{
    /** What the rate limiter really counts in. */
    private mixed $counts = null;

    /** @param \Closure(?Principal): bool $core */
    public function __construct(
        private readonly GuardUsers $users,
        private readonly ConfigChanges $changes,
        Destination $destination,
        \Closure $core,
    ) {
        parent::__construct($destination, $core);
    }

    public function run(?Request $request): void
    {
        if ($request === null) {
            $this->call((new GivenUser($this->users, $this->destination, []))->logIn());

            return;
        }
        /** @var Kernel $kernel */
        $kernel = app(HttpKernel::class);
        $this->counts = Internals::get(app(RateLimiter::class), 'cache');
        // The call was counted when it came, so middleware counts in a cache that is thrown away.
        $response = self::countingIn(new Repository(new ArrayStore()), fn(): BaseResponse => self::through(
            self::bind($request),
            $kernel->getGlobalMiddleware(),
            $this->dispatch(...),
        ));
        app(HttpKernel::class)->terminate($request, $response);
        $this->conclude($response);
    }

    private function dispatch(Request $request): BaseResponse
    {
        $router = app(Router::class);
        $route = $router->getRoutes()->match(self::bind($request));
        $request->setRouteResolver(static fn(): Route => $route);
        app()->instance(Route::class, $route);
        Internals::set($router, ['current' => $route, 'currentRequest' => $request]);
        event(new RouteMatched($route, $request));

        return self::through($request, $this->withLogIn($router->gatherRouteMiddleware($route)), $this->arrive(...));
    }

    private function arrive(Request $request): BaseResponse
    {
        $this->changes->apply();
        $session = $request->hasSession() ? $request->session() : null;
        if ($session instanceof Store) {
            // Saving it after a long task would undo what its user has done since, such as logging out.
            $session->setHandler(new NullSessionHandler());
        }
        $call = fn() => $this->call($this->users->of($request));

        return $this->refusalOf(fn() => self::countingIn($this->counts, $call)) ?? new Response();
    }

    private function call(?Principal $caller): void
    {
        $succeeded = ($this->core)($caller);
        $this->hasRun = true;
        // Before middleware that puts the configuration back itself hides what the handler has connected to.
        $this->changes->apply();
        if (app()->resolved(DeferredCallbackCollection::class)) {
            app(DeferredCallbackCollection::class)->invokeWhen(
                static fn(DeferredCallback $callback): bool => $succeeded || $callback->always,
            );
        }
    }

    /**
     * Logs the destination's user in just before the middleware that asks for one: those before it may choose the
     * database that has the user. They may also look for the user themselves, so it is tried at the start too.
     *
     * @param array<array-key, mixed> $middleware
     * @return array<array-key, mixed>
     */
    private function withLogIn(array $middleware): array
    {
        $middleware = array_values($middleware);
        $user = new GivenUser($this->users, $this->destination, $middleware);
        $user->offer();
        array_splice($middleware, $user->place, length: 0, replacement: [
            function (Request $request, \Closure $next) use ($user): mixed {
                $this->changes->apply();

                return $this->refusalOf($user->logIn(...)) ?? $next($request);
            },
        ]);

        return $middleware;
    }

    private static function bind(Request $request): Request
    {
        app()->instance('request', $request);
        Facade::clearResolvedInstance('request');

        return $request;
    }

    /** @param array<array-key, mixed> $middleware */
    private static function through(Request $request, array $middleware, \Closure $last): BaseResponse
    {
        $wanted = array_filter($middleware, static fn(mixed $one): bool => !self::isA($one, ThrottleRequests::class));

        return Router::toResponse(
            $request,
            (new Pipeline(app()))
                ->send($request)
                ->through(app()->shouldSkipMiddleware() ? array_filter($wanted, is_object(...)) : $wanted)
                ->then($last),
        );
    }

    /** @param class-string $class */
    public static function isA(mixed $middleware, string $class): bool
    {
        return is_string($middleware) && is_a(explode(':', $middleware)[0], $class, allow_string: true);
    }

    /**
     * @template T
     * @param \Closure(): T $work
     * @return T
     */
    private static function countingIn(mixed $cache, \Closure $work): mixed
    {
        return Internals::with(app(RateLimiter::class), ['cache' => $cache], $work);
    }
}
