<?php

declare(strict_types=1);

namespace App\Probe;

use Petstack\Roxy\Server;

final class AddPing
{
    public function __invoke(Server $server): void
    {
        $server->tool('ping', 'Answers.', ['type' => 'object'], static fn(): string => 'pong');
    }
}
