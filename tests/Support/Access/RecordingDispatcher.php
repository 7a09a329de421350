<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

use Psr\EventDispatcher\EventDispatcherInterface;

final class RecordingDispatcher implements EventDispatcherInterface
{
    /** @var list<object> */
    public array $events = [];

    /** @param (\Closure(object): mixed)|null $listener */
    public function __construct(
        private readonly ?\Closure $listener = null,
    ) {}

    public function dispatch(object $event): object
    {
        $this->events[] = $event;
        $this->listener?->__invoke($event);

        return $event;
    }
}
