<?php

declare(strict_types=1);

use App\SetTenant;
use Illuminate\Support\Facades\Route;

Route::domain('{tenant}.shop.test')
    ->middleware(['auth:api', SetTenant::class])
    ->group(static function (): void {
        Route::mcp('/{locale}/mcp');
        Route::mcp('/{locale}/scarce')->middleware('throttle:5,60');
    });
