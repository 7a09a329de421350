<?php

declare(strict_types=1);

namespace App;

use Illuminate\Http\Request;

final class RequireTeam
{
    public function handle(Request $request, \Closure $next): mixed
    {
        abort_unless($request->session()->has('team'), 403);

        return $next($request);
    }
}
