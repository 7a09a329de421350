<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Lists the classes that are services. It runs after autowiring, since an application registers all of its
 * folder, the classes that hold data too.
 *
 * @internal
 */
final class ServiceClassesPass implements CompilerPassInterface
{
    /** @var array<string, bool> By id. */
    private array $buildable = [];

    #[\Override]
    public function process(ContainerBuilder $container): void
    {
        $this->buildable = [];
        // Only these can be the name of a class.
        $ids = preg_grep('/^[\w\\\\]+$/', [
            ...array_keys($container->getDefinitions()),
            ...array_keys($container->getAliases()),
        ]);
        $isService = fn(string $id): bool => $this->canBuild($container, $id) && !DataClass::is($container, $id);
        $services = array_fill_keys(array_filter($ids === false ? [] : $ids, $isService), value: true);
        // What a service is given is a service too, however plain it looks.
        foreach (array_keys($services) as $id) {
            $services += array_fill_keys(self::dependencies($container, $id), value: true);
        }
        foreach (array_keys($container->findTaggedServiceIds(RoxyExtension::BRIDGE_TAG)) as $id) {
            $container->getDefinition($id)->replaceArgument(4, $services);
        }
    }

    /** @return array<string> The ids among a service's arguments. */
    private static function dependencies(ContainerBuilder $container, string $id): array
    {
        $references = array_filter(
            $container->findDefinition($id)->getArguments(),
            static fn(mixed $argument): bool => $argument instanceof Reference,
        );

        return array_map(strval(...), $references);
    }

    private function canBuild(ContainerBuilder $container, string $id): bool
    {
        if (!array_key_exists($id, $this->buildable) && $container->has($id)) {
            // Services can need each other.
            $this->buildable[$id] = true;
            $definition = $container->findDefinition($id);
            $lacking = array_filter(
                self::dependencies($container, $id),
                fn(string $other): bool => !$this->canBuild($container, $other),
            );
            $this->buildable[$id] = !$definition->isAbstract() && !$definition->hasErrors() && $lacking === [];
        }

        return $this->buildable[$id] ?? true;
    }
}
