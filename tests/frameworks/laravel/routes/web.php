<?php

declare(strict_types=1);

use Illuminate\Support\Facades\Auth;
use Illuminate\Support\Facades\Route;

Route::mcp('/mcp/unguarded');
Route::mcp('/mcp/public', public: true);
Route::mcp('/mcp/public-guarded', public: true)->middleware('auth:api')->withoutMiddleware('web');
Route::mcp('/mcp/public-stateless', public: true)->withoutMiddleware('web');
Route::get('/login/{id}', static fn(int $id) => Auth::loginUsingId($id)->name);
Route::mcp('/mcp/no-provider')->middleware('auth:no-provider');
