<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Attribute\Inject;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\ContainerInterface;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Security\Core\User\UserInterface;

/**
 * What goes into the container that a server asks for services.
 *
 * @internal
 */
final class References
{
    /** @var array<string, Reference> By the id that the server asks for. */
    public array $byId = [];

    public function __construct(
        private readonly ContainerBuilder $container,
    ) {}

    public function addValue(string $id, Definition $value): void
    {
        $service = '.roxy.value.' . ContainerBuilder::hash($id);
        $this->container->setDefinition($service, $value->setShared(false));
        $this->byId[$id] = new Reference($service);
    }

    /** Says whether the class may yet turn out to hold data. */
    public function addIfRegistered(string $class): bool
    {
        $definition = $this->container->has($class) ? $this->container->findDefinition($class) : null;
        if ($definition === null || $definition->isAbstract()) {
            return true;
        }
        $this->byId[$class] ??= new Reference($class, ContainerInterface::RUNTIME_EXCEPTION_ON_INVALID_REFERENCE);

        return $definition->isAutowired();
    }

    /** Says whether it has #[Inject]. */
    public function addInjected(\ReflectionParameter $parameter): bool
    {
        $inject = $parameter->getAttributes(Inject::class)[0] ?? null;
        if ($inject !== null) {
            $this->require($inject->newInstance()->id ?? self::typeOf($parameter), $parameter);
        }

        return $inject !== null;
    }

    public function require(string $id, \ReflectionParameter $parameter): void
    {
        $target = $id === UserInterface::class ? FirewallsPass::CURRENT_USER : $id;
        $this->byId[$id] = $parameter->isOptional() || $parameter->allowsNull()
            ? $this->byId[$id] ?? new Reference($target, ContainerInterface::IGNORE_ON_INVALID_REFERENCE)
            : new Reference($target);
    }

    public static function typeOf(\ReflectionParameter $parameter): string
    {
        return ltrim((string) $parameter->getType(), characters: '?');
    }
}
