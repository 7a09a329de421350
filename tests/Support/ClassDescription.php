<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

/** Everything about a class that its users can rely on, as lines that can be compared. */
final class ClassDescription
{
    /** @return array<string, string> The file of each class in a PSR-4 root of the Petstack\Roxy namespace. */
    public static function classesIn(string $root): array
    {
        $classes = [];
        foreach (Files::under($root) as $file) {
            if (preg_match('~^((?:/[A-Z]\w*)+)\.php$~', substr($file, strlen($root)), $match) !== 1) {
                continue;
            }
            $classes['Petstack\\Roxy' . strtr($match[1], '/', '\\')] = $file;
        }

        return $classes;
    }

    /** @return list<string> */
    public static function of(\ReflectionClass $class): array
    {
        $own = static fn(array $members): array => array_filter(
            $members,
            static fn(object $member): bool => $member->class === $class->name,
        );
        $visible = \ReflectionProperty::IS_PUBLIC | \ReflectionProperty::IS_PROTECTED;
        $lines = [
            'class ' . self::modifiers($class),
            'interface: ' . json_encode($class->isInterface()),
            'enum: ' . json_encode($class->isEnum()),
            'extends ' . get_parent_class($class->name),
            ...array_map(static fn(string $name): string => "implements {$name}", $class->getInterfaceNames()),
            ...array_map(self::constant(...), $own($class->getReflectionConstants($visible))),
            ...array_map(self::property(...), $own($class->getProperties($visible))),
            ...array_map(self::method(...), $own($class->getMethods())),
        ];
        sort($lines);

        return $lines;
    }

    private static function constant(\ReflectionClassConstant $constant): string
    {
        return (
            "const {$constant->name} " . self::modifiers($constant) . ' = ' . var_export($constant->getValue(), true)
        );
    }

    private static function property(\ReflectionProperty $property): string
    {
        $default = $property->hasDefaultValue() ? ' = ' . var_export($property->getDefaultValue(), true) : '';

        return "property {$property->name} " . self::modifiers($property) . " {$property->getType()}{$default}";
    }

    private static function method(\ReflectionMethod $method): string
    {
        return sprintf(
            'method %s %s %s(%s): %s',
            $method->name,
            self::modifiers($method),
            $method->returnsReference() ? '&' : '',
            implode(', ', array_map(self::parameter(...), $method->getParameters())),
            $method->getReturnType(),
        );
    }

    private static function parameter(\ReflectionParameter $parameter): string
    {
        return implode('', [
            self::attributes($parameter),
            "{$parameter->getType()} ",
            $parameter->isPassedByReference() ? '&' : '',
            $parameter->isVariadic() ? '...' : '',
            $parameter->name,
            $parameter->isOptional() ? '?' : '',
            $parameter->isDefaultValueAvailable() ? ' = ' . var_export($parameter->getDefaultValue(), true) : '',
        ]);
    }

    private static function modifiers(\Reflector $member): string
    {
        return self::attributes($member) . implode(' ', \Reflection::getModifierNames($member->getModifiers()));
    }

    private static function attributes(\Reflector $member): string
    {
        return implode('', array_map(
            static fn(\ReflectionAttribute $each): string => (
                "#[{$each->getName()} " . json_encode($each->getArguments()) . '] '
            ),
            $member->getAttributes(),
        ));
    }
}
