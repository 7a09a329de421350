<?php

declare(strict_types=1);

namespace App\Mcp;

use App\Probe\TenantTools;
use Illuminate\Support\Facades\Auth;
use Illuminate\Support\Facades\RateLimiter;
use Petstack\Roxy\Attribute\AsTool;

final class Notes
{
    use TenantTools;

    #[AsTool(task: true)]
    public function count(): string
    {
        return (string) RateLimiter::hit('own');
    }

    private function surroundings(): array
    {
        return [Auth::user()?->name, app()->getLocale(), request()->getHost()];
    }
}
