<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Contracts\Auth\Access\Gate;
use Petstack\Roxy\Principal;

/** Lets a gate decide who sees and uses a definition: `authorize: [Can::class, 'refund-orders']`. */
final class Can
{
    /** @param array{Principal, mixed} $arguments */
    public static function __callStatic(string $ability, array $arguments): bool
    {
        return app(Gate::class)->forUser($arguments[0]->user)->allows($ability);
    }
}
