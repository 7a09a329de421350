<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Attribute\Inject;
use Symfony\Component\DependencyInjection\ContainerInterface;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Security\Core\User\UserInterface;

/**
 * Finds the services that the server will ask its container for when it calls or constructs a class.
 *
 * @internal
 */
final class InjectedServices
{
    /**
     * @param \ReflectionClass<object> $class
     * @return array<string, Reference> By the id that the server asks for.
     */
    public static function of(\ReflectionClass $class): array
    {
        $services = [];
        foreach (array_filter([$class->getConstructor(), ...HandlerClass::handlers($class)]) as $method) {
            foreach ($method->getParameters() as $parameter) {
                $services += self::for($parameter, $method);
            }
        }

        return $services;
    }

    /** @return array<string, Reference> */
    private static function for(\ReflectionParameter $parameter, \ReflectionMethod $method): array
    {
        $type = ltrim((string) $parameter->getType(), characters: '?');
        $inject = $parameter->getAttributes(Inject::class)[0] ?? null;
        if (
            $inject === null
            && ($method->isConstructor() || $type === \DateTimeInterface::class || !interface_exists($type))
        ) {
            return [];
        }
        $id = $inject?->newInstance()->id ?? $type;

        return [$id => new Reference(
            $id === UserInterface::class ? FirewallsPass::CURRENT_USER : $id,
            $parameter->isOptional() || $parameter->allowsNull()
                ? ContainerInterface::IGNORE_ON_INVALID_REFERENCE
                : ContainerInterface::EXCEPTION_ON_INVALID_REFERENCE,
        )];
    }
}
