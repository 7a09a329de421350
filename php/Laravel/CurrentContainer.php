<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Psr\Container\ContainerInterface;

/**
 * Laravel's container as its own injection uses it. Its has() denies the classes that it builds with no
 * binding, and its get() hides what their constructors throw.
 *
 * @internal
 */
final class CurrentContainer implements ContainerInterface
{
    #[\Override]
    public function get(string $id): mixed
    {
        return app($id);
    }

    #[\Override]
    public function has(string $id): bool
    {
        return app()->bound($id) || class_exists($id) && (new \ReflectionClass($id))->isInstantiable();
    }
}
