<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Symfony\SymfonyBridge;
use Symfony\Component\DependencyInjection\Attribute\Autowire;
use Symfony\Component\DependencyInjection\Attribute\AutowireCallable;
use Symfony\Component\DependencyInjection\Attribute\AutowireDecorated;
use Symfony\Component\DependencyInjection\Attribute\AutowireInline;
use Symfony\Component\DependencyInjection\Attribute\Target;
use Symfony\Component\DependencyInjection\ContainerInterface;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\DependencyInjection\TypedReference;
use Symfony\Component\HttpKernel\Attribute\MapDateTime;
use Symfony\Component\HttpKernel\Attribute\MapQueryString;
use Symfony\Component\HttpKernel\Attribute\MapRequestPayload;
use Symfony\Component\HttpKernel\Attribute\MapUploadedFile;

/**
 * Compiles #[Autowire] and #[Target] on a parameter, as Symfony does for a controller.
 *
 * @internal
 */
final class WiredParameter
{
    private const FOR_CONTROLLERS = [
        AutowireDecorated::class,
        MapDateTime::class,
        MapQueryString::class,
        MapRequestPayload::class,
        MapUploadedFile::class,
    ];

    /** @return Definition|null An object that holds the value, which need not be an object itself. */
    public static function definition(\ReflectionParameter $parameter): ?Definition
    {
        self::refuseOthers($parameter);
        $type = ltrim((string) $parameter->getType(), characters: '?');
        $ifMissing = $parameter->allowsNull()
            ? ContainerInterface::NULL_ON_INVALID_REFERENCE
            : ContainerInterface::EXCEPTION_ON_INVALID_REFERENCE;
        $autowire = ($parameter->getAttributes(Autowire::class, \ReflectionAttribute::IS_INSTANCEOF)[0]
        ?? null)?->newInstance();
        $target = ($parameter->getAttributes(Target::class)[0] ?? null)?->newInstance();
        if ($autowire === null && $target === null) {
            return null;
        }

        return new Definition(\ArrayObject::class, [[match (true) {
            $autowire === null => new TypedReference(
                $type,
                $type,
                $ifMissing,
                Target::parseName($parameter),
                [$target],
            ),
            $autowire instanceof AutowireCallable, $autowire instanceof AutowireInline => $autowire->buildDefinition(
                $autowire->value,
                $type,
                $parameter,
            ),
            $autowire->value instanceof Reference => new Reference((string) $autowire->value, $ifMissing),
            default => $autowire->value,
        }]]);
    }

    private static function refuseOthers(\ReflectionParameter $parameter): void
    {
        foreach ($parameter->getAttributes() as $attribute) {
            if (in_array($attribute->getName(), self::FOR_CONTROLLERS, strict: true)) {
                throw new \LogicException(
                    "#[{$attribute->getName()}] has no meaning on "
                    . SymfonyBridge::idOf($parameter)
                    . ". Remove it: the client's arguments are mapped by the parameter's type.",
                );
            }
        }
    }
}
