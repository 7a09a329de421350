<?php

declare(strict_types=1);

namespace App\Providers;

use App\Models\User;
use App\Probe\Basket;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Auth;
use Illuminate\Support\Facades\Event;
use Illuminate\Support\Facades\Gate;
use Illuminate\Support\ServiceProvider;
use Petstack\Roxy\Event\CallFinished;

final class AppServiceProvider extends ServiceProvider
{
    public function boot(): void
    {
        $this->app->scoped(Basket::class);
        Gate::define('refund-orders', static fn(User $user): bool => $user->is_admin === 1);
        Auth::viaRequest('by-token', static fn(Request $request) => User::firstWhere(
            'api_token',
            (string) $request->bearerToken(),
        ));
        Event::listen(static fn(CallFinished $call) => logger()->error("Finished {$call->name}: {$call->outcome}"));
    }
}
