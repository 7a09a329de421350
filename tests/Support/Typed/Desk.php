<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

use Petstack\Roxy\Attribute\AsCompletion;
use Petstack\Roxy\Attribute\AsPrompt;
use Petstack\Roxy\Attribute\AsResource;
use Petstack\Roxy\Attribute\AsResourceTemplate;
use Petstack\Roxy\Attribute\AsServer;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CacheHint;

#[AsServer(name: 'desk', version: '2.0.0', instructions: 'Ask the desk.')]
final class Desk
{
    private int $calls = 0;

    /**
     * Counts the
     * calls.
     */
    #[AsTool(readOnly: false, openWorld: false)]
    public function countHTTPCalls(): int
    {
        return ++$this->calls;
    }

    #[AsTool(name: 'desk.ping', description: 'Pings')]
    public static function ping(): string
    {
        return 'pong';
    }

    #[AsResource('desk://hours', mimeType: 'text/plain', cache: new CacheHint(ttlMs: 500))]
    public function openingHours(string $uri): string
    {
        return "{$uri}: always";
    }

    /** @param positive-int $number */
    #[AsResourceTemplate('desk://{colour}/{number}')]
    public function ticket(int $number, Colour $colour): Line
    {
        return new Line('ticket', $number, $colour);
    }

    /** @param string $name Whom to greet. */
    #[AsPrompt]
    public function greet(string $name, int $times = 1): string
    {
        return str_repeat("Hello, {$name}.", $times);
    }

    #[AsCompletion('number')]
    public function numbers(string $typed, ?Colour $colour = null): iterable
    {
        yield "{$typed}0 {$colour?->name}";
    }
}
