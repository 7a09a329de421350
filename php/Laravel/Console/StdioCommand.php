<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Console;

use Illuminate\Auth\AuthManager;
use Illuminate\Console\Command;
use Illuminate\Log\LogManager;
use Illuminate\Support\Defer\DeferredCallback;
use Illuminate\Support\Defer\DeferredCallbackCollection;
use Illuminate\Support\Facades\Facade;
use Illuminate\Support\Once;
use Petstack\Roxy\Invocation;
use Petstack\Roxy\Laravel\ServerFactory;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Result;

/** @internal */
final class StdioCommand extends Command
{
    /** @var string */
    protected $signature = 'roxy:stdio
        {server=default : The server, by its key in config/roxy.php}
        {--user= : The id of the user to act as}
        {--guard= : The guard that knows the user}';

    /** @var string */
    protected $description = 'Serve MCP on standard input and output';

    public function handle(): int
    {
        try {
            $this->serve();
        } catch (\Throwable $failure) {
            // Laravel would print it to standard output, where the client expects only messages.
            report($failure);
            $this->output->getErrorStyle()->error($failure->getMessage());

            return self::FAILURE;
        }

        return self::SUCCESS;
    }

    private function serve(): void
    {
        /** @var array{user: string|null, guard: string|null} $options */
        $options = $this->options();
        /** @var string $name */
        $name = $this->argument('server');
        $factory = new ServerFactory($name);
        $caller = static fn(): ?Principal => $options['user'] === null
            ? null
            : $factory->users->withId($options['user'], $options['guard']);
        [$guard, $locale] = [app(AuthManager::class)->getDefaultDriver(), app()->getLocale()];
        $prepare = static function () use ($factory, $caller, $guard, $locale): ?Principal {
            self::reset($guard, $locale);

            return $factory->users->prepare($caller());
        };

        $factory
            ->create(['requirePrincipal' => false, 'prepare' => $prepare])
            ->middleware(self::runDeferred(...))
            ->run($caller());
    }

    /** Forgets what belongs to one request. */
    private static function reset(string $guard, string $locale): void
    {
        $log = app(LogManager::class);
        $log->flushSharedContext();
        $log->withoutContext();
        app(AuthManager::class)->forgetGuards()->shouldUse($guard);
        app()->forgetScopedInstances();
        app()->setLocale($locale);
        Facade::clearResolvedInstances();
        Once::flush();
    }

    /**
     * What a handler gave to defer() would otherwise be forgotten with the scoped services.
     *
     * @param \Closure(): Result $next
     */
    private static function runDeferred(Invocation $_call, \Closure $next): Result
    {
        $result = null;
        try {
            return $result = $next();
        } finally {
            $succeeded = $result?->isError() === false;
            if (app()->resolved(DeferredCallbackCollection::class)) {
                app(DeferredCallbackCollection::class)->invokeWhen(
                    static fn(DeferredCallback $callback): bool => $succeeded || $callback->always,
                );
            }
        }
    }
}
