<?php

declare(strict_types=1);

namespace App;

use App\Probe\Tenant;
use Illuminate\Http\Request;

final class SetTenant
{
    public function handle(Request $request, \Closure $next): mixed
    {
        abort_if(Tenant::isSuspended($request->route('tenant')), 403);
        Tenant::$current = $request->route('tenant');
        app()->setLocale($request->route('locale'));
        try {
            return $next($request);
        } finally {
            Tenant::$current = null;
        }
    }
}
