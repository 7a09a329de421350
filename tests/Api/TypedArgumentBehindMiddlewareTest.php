<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Invocation;
use Petstack\Roxy\Server;

/** Middleware that passes a call on changes nothing, in either way that it is written. */
final class TypedArgumentBehindMiddlewareTest extends TypedArgumentTest
{
    protected function server(mixed ...$options): Server
    {
        return parent::server(...$options)
            ->middleware(static fn(Invocation $call, \Closure $next) => $next())
            ->middleware(static fn(Invocation $call, \Closure $next) => $next($call->arguments));
    }
}
