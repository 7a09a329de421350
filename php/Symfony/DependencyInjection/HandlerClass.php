<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Symfony\Component\HttpKernel\Attribute\ValueResolver;
use Symfony\Component\Security\Http\Attribute\IsGranted;

/**
 * Finds the methods of a class that the server will call.
 *
 * @internal
 */
final class HandlerClass
{
    /**
     * @param \ReflectionClass<object> $class
     * @return list<\ReflectionMethod>
     */
    public static function handlers(\ReflectionClass $class): array
    {
        $handlers = array_values(array_filter(
            $class->getMethods(\ReflectionMethod::IS_PUBLIC),
            static fn(\ReflectionMethod $method): bool => (
                self::has($method, ...MarkedServicesPass::MARKS)
                || $method->name === '__invoke'
                && self::has($class, ...MarkedServicesPass::MARKS)
            ),
        ));
        foreach (class_exists(IsGranted::class) ? $handlers : [] as $method) {
            // Symfony reads that attribute on controllers alone, so the method would only seem to be guarded.
            if (self::has($class, IsGranted::class) || self::has($method, IsGranted::class)) {
                throw new \LogicException(
                    "#[IsGranted] does not guard {$class->name}::{$method->name}() from MCP clients. Replace it with \"authorize: [Granted::class, 'ATTRIBUTE']\" in roxy's attribute.",
                );
            }
        }

        return $handlers;
    }

    /** Whether an attribute such as #[CurrentUser] supplies it. */
    public static function isResolved(\ReflectionParameter $parameter): bool
    {
        return self::has($parameter, ValueResolver::class);
    }

    /**
     * @param \ReflectionClass<object>|\ReflectionMethod|\ReflectionParameter $target
     * @param class-string ...$attributes
     */
    private static function has(
        \ReflectionClass|\ReflectionMethod|\ReflectionParameter $target,
        string ...$attributes,
    ): bool {
        foreach ($attributes as $attribute) {
            if ($target->getAttributes($attribute, \ReflectionAttribute::IS_INSTANCEOF) !== []) {
                return true;
            }
        }

        return false;
    }
}
