<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Illuminate\Support\ServiceProvider;
use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Server;

final class RoxyServiceProvider extends ServiceProvider
{
    private const CONFIG = __DIR__ . '/config.php';

    #[\Override]
    public function register(): void
    {
        $this->mergeConfigFrom(self::CONFIG, 'roxy');
        // The container would pass itself to server(...).
        // @mago-expect lint:prefer-first-class-callable
        $this->app->bindIf(Server::class, static fn(): Server => Roxy::server());
        // Laravel 11 cannot call a static closure as a macro.
        // @mago-expect lint:no-boolean-flag-parameter
        // @mago-expect lint:prefer-static-closure
        Router::macro('mcp', fn(
            string $uri,
            string $server = ServerOptions::DEFAULT_SERVER,
            bool $public = false,
        ): Route => Routes::mount($uri, ['server' => $server, 'public' => $public]));
    }

    public function boot(): void
    {
        if (!app()->routesAreCached()) {
            Routes::mountOAuthMetadata();
        }
        if ($this->app->runningInConsole()) {
            $this->publishes([self::CONFIG => config_path('roxy.php')], 'roxy-config');
            $this->commands([
                Console\MakePromptCommand::class,
                Console\MakeResourceCommand::class,
                Console\MakeToolCommand::class,
                Console\StdioCommand::class,
            ]);
        }
    }
}
