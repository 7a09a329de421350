<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Symfony\MutedStorage;
use Petstack\Roxy\Symfony\Throttles;
use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Puts the application's rate limiters under Throttles.
 *
 * @internal
 */
final class ThrottlesPass implements CompilerPassInterface
{
    /** The place of the storage among the arguments of RateLimiterFactory. */
    private const STORAGE = 1;

    #[\Override]
    public function process(ContainerBuilder $container): void
    {
        foreach ($container->getDefinitions() as $definition) {
            if (!$definition instanceof ChildDefinition || $definition->getParent() !== 'limiter') {
                continue;
            }
            $definition->replaceArgument(self::STORAGE, new Definition(MutedStorage::class, [
                $definition->getArgument(self::STORAGE),
                new Reference(Throttles::class),
            ]));
        }
    }
}
