<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Attribute\Inject;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Recognizes a class that holds data, though autowiring could build it.
 *
 * @internal
 */
final class DataClass
{
    /** Whether it asks roxy for services, or else is nothing but public properties that nobody has configured. */
    public static function is(ContainerBuilder $container, string $id): bool
    {
        $definition = $container->findDefinition($id);
        $class = $definition->isAutowired()
            ? $container->getReflectionClass($definition->getClass(), throw: false)
            : null;
        if ($class === null) {
            return false;
        }
        $parameters = $class->getConstructor()?->getParameters() ?? [];
        $injected = array_filter(
            $parameters,
            static fn(\ReflectionParameter $one): bool => $one->getAttributes(Inject::class) !== [],
        );
        $methods = array_diff(array_column($class->getMethods(\ReflectionMethod::IS_PUBLIC), 'name'), ['__construct']);
        $hidden = $class->getProperties(\ReflectionProperty::IS_PRIVATE | \ReflectionProperty::IS_PROTECTED);

        return $injected !== [] || $methods === [] && $hidden === [] && !self::isConfigured($definition, $parameters);
    }

    /** @param array<\ReflectionParameter> $parameters */
    private static function isConfigured(Definition $definition, array $parameters): bool
    {
        $given = $definition->getArguments();
        $isSet = static function (\ReflectionParameter $parameter) use ($given): bool {
            /** @var mixed $value */
            $value = $given[$parameter->getPosition()] ?? $given[$parameter->name] ?? null;

            return (
                $value !== null
                && !$value instanceof Reference
                && !($parameter->isDefaultValueAvailable() && $value === $parameter->getDefaultValue())
            );
        };

        return (
            $definition->getFactory() !== null
            || $definition->getProperties() !== []
            || array_filter($parameters, $isSet) !== []
        );
    }
}
