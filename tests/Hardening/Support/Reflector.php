<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\RandomJson;

/** Makes native objects and calls their methods, with arguments that suit the declared types. */
final class Reflector
{
    /** These wait for input, run files or reach out of the process. */
    private const LEFT_ALONE = '/::(run|listen|discover)$|\\\\(OAuth|StdioTransport)::/';

    /** @param array<string, mixed> $pinned Arguments that are never left to chance, by parameter. */
    public function __construct(
        private readonly RandomJson $random,
        private readonly HostileValues $values,
        private readonly array $pinned,
    ) {}

    public function create(\ReflectionClass $class): mixed
    {
        return match ($this->random->random->getInt(0, 7)) {
            0 => $class->newInstanceWithoutConstructor(),
            1 => $this->unserialized($class),
            default => $this->invoke([
                ...array_filter([$class->getConstructor()]),
                ...$class->getMethods(\ReflectionMethod::IS_STATIC),
            ], $class),
        };
    }

    /** Any property may get any value of its type, or be a reference to another. */
    private function unserialized(\ReflectionClass $class): mixed
    {
        $members = [];
        foreach ($class->getProperties() as $property) {
            $value = $this->random->random->getInt(0, 5) === 0
                ? 'R:' . $this->random->random->getInt(1, 4) . ';'
                : serialize($this->values->plain((string) $property->getType()));
            $members[] = $this->random->random->getInt(0, 4) === 0 ? null : serialize($property->name) . $value;
        }
        $members = array_filter($members);

        return unserialize(sprintf(
            'O:%d:"%s":%d:{%s}',
            strlen($class->name),
            $class->name,
            count($members),
            implode('', $members),
        ));
    }

    public function useMethodOf(object $object): mixed
    {
        if ($object instanceof \Closure) {
            return $object(...$this->random->several(fn(): mixed => $this->values->ofType('mixed')));
        }

        return $this->invoke(self::nativeClassOf($object)->getMethods(\ReflectionMethod::IS_PUBLIC), $object);
    }

    /** @param list<\ReflectionMethod> $methods One of these is called. */
    private function invoke(array $methods, object $subject): mixed
    {
        $methods = array_filter(
            $methods,
            static fn(\ReflectionMethod $method): bool => (
                preg_match(self::LEFT_ALONE, "{$method->class}::{$method->name}") === 0
            ),
        );
        if ($methods === []) {
            return null;
        }
        $method = $this->random->pick($methods);
        $arguments = [];
        foreach ($method->getParameters() as $parameter) {
            if (array_key_exists($parameter->name, $this->pinned)) {
                $arguments[$parameter->name] = $this->pinned[$parameter->name];
                continue;
            }
            if (!$parameter->isOptional() || $this->random->random->getInt(0, $method->getNumberOfParameters()) < 2) {
                $arguments[$parameter->name] = $this->values->argument($parameter);
            }
        }
        if (!$subject instanceof \ReflectionClass) {
            return $subject->{$method->name}(...$arguments);
        }

        return $method->isStatic() ? $method->invokeArgs(null, $arguments) : $subject->newInstanceArgs($arguments);
    }

    public static function nativeClassOf(object $object): ?\ReflectionClass
    {
        $class = new \ReflectionClass($object);
        $class = $class->isInternal() ? $class : $class->getParentClass();

        return $class !== false && $class->getExtensionName() === 'roxy' ? $class : null;
    }
}
