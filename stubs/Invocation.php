<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** A call on its way to its handler, as middleware sees it: authorized, and with valid arguments. */
final class Invocation
{
    /**
     * @param string $method Such as tools/call.
     * @param string $name The name of the tool, prompt or custom method, or the URI being read.
     * @param array<string, mixed> $arguments As the handler will get them, sensitive ones included.
     */
    public function __construct(
        public readonly string $method,
        public readonly string $name,
        public readonly array $arguments,
        public readonly CallContext $context,
    ) {}
}
