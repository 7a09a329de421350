<?php

declare(strict_types=1);

namespace App\Probe;

use Petstack\Roxy\Server;

/** A tool that depends on the tenant for which its server was built. */
final class AddGreeting
{
    public function __invoke(Server $server): void
    {
        $tenant = Tenant::$current;
        $server->tool('greet', 'Greets', ['type' => 'object'], static fn(): string => "Hello, {$tenant}.", task: true);
    }
}
