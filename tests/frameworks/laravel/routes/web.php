<?php

declare(strict_types=1);

use Illuminate\Support\Facades\Route;

Route::mcp('/mcp/unguarded');
Route::mcp('/mcp/public', public: true);
Route::mcp('/mcp/no-provider')->middleware('auth:no-provider');
