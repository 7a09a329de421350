<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Auth\AuthManager;
use Illuminate\Contracts\Http\Kernel;
use Illuminate\Contracts\Routing\UrlGenerator;
use Illuminate\Http\Request;
use Illuminate\Log\LogManager;
use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Illuminate\Session\SessionManager;
use Illuminate\Support\Facades\Facade;
use Illuminate\Support\Once;

/**
 * What belongs to one request in a Laravel application.
 *
 * @internal
 */
final class RequestState
{
    /**
     * Runs $work without the state of any earlier or enclosing request, and then brings that back.
     *
     * @param \Closure(ConfigChanges): void $work
     */
    public static function apart(\Closure $work): void
    {
        $app = app();
        // Or they would add their services and settings to those that are undone.
        $app->loadDeferredProviders();
        // Each new guard asks to be told of every later request. This is the one service that must stay told.
        $app->make(UrlGenerator::class);
        $changes = new ConfigChanges();
        $auth = app(AuthManager::class);
        [$guard, $locale, $request] = [$auth->getDefaultDriver(), $app->getLocale(), app(Request::class)];
        $undos = [
            $changes->undo(...),
            self::forgetInstances(),
            self::forgetLogContext(),
            Internals::swap($app, [
                'terminatingCallbacks' => [],
                'reboundCallbacks' => Internals::get($app, 'reboundCallbacks'),
            ]),
            Internals::swap($auth, ['guards' => []]),
            Internals::swap(app(SessionManager::class), ['drivers' => []]),
            Internals::swap(app(Router::class), ['current' => null, 'currentRequest' => null]),
            Internals::swap(app(Kernel::class), ['requestStartedAt' => null]),
        ];
        self::forgetCaches();
        try {
            $work($changes);
        } finally {
            array_walk($undos, static fn(\Closure $undo): mixed => $undo());
            $app->instance('request', $request);
            $auth->shouldUse($guard);
            $app->setLocale($locale);
            self::forgetCaches();
        }
    }

    /** Runs $work, then forgets the application's singletons that it has made and the instances that it has set. */
    public static function keepingInstances(\Closure $work): void
    {
        $app = app();
        /** @var array<string, mixed> $before */
        $before = Internals::get($app, 'instances');
        try {
            $work();
        } finally {
            /** @var array<string, mixed> $after */
            $after = Internals::get($app, 'instances');
            // Laravel's own hold connections and a test's data, and nothing of a tenant but its configuration.
            $isLaravels = static fn(mixed $instance): bool => str_starts_with(
                get_debug_type($instance),
                'Illuminate\\',
            );
            Internals::set($app, [
                'instances' => $before + array_filter(array_intersect_key($after, $app->getBindings()), $isLaravels),
            ]);
        }
    }

    private static function forgetInstances(): \Closure
    {
        $app = app();
        $own = static function () use ($app): array {
            /** @var list<string> $scoped */
            $scoped = Internals::get($app, 'scopedInstances');

            return array_flip([
                ...$scoped,
                'session.store',
                'auth.driver',
                'cache.store',
                'filesystem.disk',
                Route::class,
            ]);
        };
        /** @var \Closure(): array<string, mixed> $instances */
        $instances = static fn(): mixed => Internals::get($app, 'instances');
        $before = array_intersect_key($instances(), $own());
        Internals::set($app, ['instances' => array_diff_key($instances(), $own())]);

        return static fn() => Internals::set($app, ['instances' => $before + array_diff_key($instances(), $own())]);
    }

    private static function forgetLogContext(): \Closure
    {
        $log = app(LogManager::class);
        $shared = $log->sharedContext();
        $log->flushSharedContext()->withoutContext();

        return static function () use ($log, $shared): void {
            $log->flushSharedContext()->withoutContext();
            $log->shareContext($shared);
        };
    }

    private static function forgetCaches(): void
    {
        Facade::clearResolvedInstances();
        Once::flush();
    }
}
