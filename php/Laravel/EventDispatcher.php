<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Psr\EventDispatcher\EventDispatcherInterface;

/**
 * Laravel's events, as PSR-14.
 *
 * @internal
 */
final class EventDispatcher implements EventDispatcherInterface
{
    #[\Override]
    public function dispatch(object $event): object
    {
        event($event);

        return $event;
    }
}
