<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

/**
 * Reaches the properties in which Laravel keeps a request's state. It has no methods to put them back.
 *
 * @internal
 */
final class Internals
{
    public static function get(object $object, string $property): mixed
    {
        return (new \ReflectionProperty($object, $property))->getValue($object);
    }

    /** @param array<string, mixed> $values */
    public static function set(object $object, array $values): void
    {
        foreach (array_keys($values) as $property) {
            (new \ReflectionProperty($object, $property))->setValue($object, $values[$property]);
        }
    }

    /**
     * Gives the properties these values now, and their present ones when the closure is called.
     *
     * @param array<string, mixed> $values
     */
    public static function swap(object $object, array $values): \Closure
    {
        $before = [];
        foreach (array_keys($values) as $property) {
            $before[$property] = self::get($object, $property);
        }
        self::set($object, $values);

        return static fn() => self::set($object, $before);
    }

    /**
     * @template T
     * @param array<string, mixed> $values
     * @param \Closure(): T $work
     * @return T
     */
    public static function with(object $object, array $values, \Closure $work): mixed
    {
        $undo = self::swap($object, $values);
        try {
            return $work();
        } finally {
            $undo();
        }
    }
}
