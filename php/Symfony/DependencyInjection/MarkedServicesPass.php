<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Attribute\AsCompletion;
use Petstack\Roxy\Attribute\AsPrompt;
use Petstack\Roxy\Attribute\AsResource;
use Petstack\Roxy\Attribute\AsResourceTemplate;
use Petstack\Roxy\Attribute\AsServer;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Attribute\Inject;
use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\Compiler\ServiceLocatorTagPass;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Gives each server the names of its marked classes, and a locator that builds one when it is called.
 *
 * @internal
 */
final class MarkedServicesPass implements CompilerPassInterface
{
    public const MARKS = [
        AsCompletion::class,
        AsPrompt::class,
        AsResource::class,
        AsResourceTemplate::class,
        AsServer::class,
        AsTool::class,
    ];

    private const MARKED = 'roxy.marked';

    /** Also on data classes, whose constructors can have injected parameters. */
    private const INJECTS = 'roxy.injects';

    public static function autoconfigure(ContainerBuilder $container): void
    {
        foreach ([
            ...array_fill_keys(self::MARKS, self::MARKED),
            Inject::class => self::INJECTS,
        ] as $attribute => $tag) {
            $container->registerAttributeForAutoconfiguration($attribute, static function (
                ChildDefinition $definition,
                object $_attribute,
                \Reflector $_target,
            ) use ($tag): void {
                $definition->addTag($tag);
            });
        }
    }

    #[\Override]
    public function process(ContainerBuilder $container): void
    {
        $marked = self::tagged($container, self::MARKED);
        $services = array_map(static fn(string $id): Reference => new Reference($id), $marked);
        $references = new References($container);
        $injected = new InjectedServices($container, $references);
        foreach (array_keys($marked + self::tagged($container, self::INJECTS)) as $class) {
            $injected->add(
                $container->getReflectionClass($class) ?? throw new \LogicException(
                    "The class {$class} does not exist.",
                ),
            );
        }
        $locator = ServiceLocatorTagPass::register($container, $services + $references->byId);

        /** @var array<string, array{array{key: string, classes: list<string>}}> $factories */
        $factories = $container->findTaggedServiceIds(RoxyExtension::FACTORY_TAG);
        foreach ($factories as $id => [$server]) {
            $container->getDefinition("roxy.bridge.{$server['key']}")->replaceArgument(3, $locator);
            $container
                ->getDefinition($id)
                ->setArgument('$classes', self::select(array_keys($marked), $server['classes'], $server['key']))
                ->setArgument('$container', $locator)
                // FrameworkBundle sets it only once its own configuration is loaded, and need not at all.
                ->setArgument('$appSecret', $container->hasParameter('kernel.secret') ? '%kernel.secret%' : '');
        }
    }

    /** @return array<string, string> Service ids, by class. */
    private static function tagged(ContainerBuilder $container, string $tag): array
    {
        $ids = [];
        foreach (array_keys($container->findTaggedServiceIds($tag)) as $id) {
            $definition = $container->getDefinition($id);
            $class = (string) $container->getParameterBag()->resolveValue($definition->getClass());
            // Of several services of one class, the one that autowiring would choose.
            if (!$definition->isAbstract() && ($id === $class || !array_key_exists($class, $ids))) {
                $ids[$class] = $id;
            }
        }

        return $ids;
    }

    /**
     * @param list<string> $classes
     * @param list<string> $wanted Classes and namespaces. The empty one holds every class.
     * @return list<string>
     */
    private static function select(array $classes, array $wanted, string $server): array
    {
        $selected = [];
        foreach ($wanted as $name) {
            $prefix = ltrim(rtrim($name, characters: '\\') . '\\', characters: '\\');
            $matching = array_filter($classes, static fn(string $class): bool => str_starts_with(
                "{$class}\\",
                $prefix,
            ));
            if ($matching === [] && $prefix !== '') {
                throw new \InvalidArgumentException(
                    "roxy.servers.{$server}.classes names {$name}, but no autoconfigured service there has #[AsTool] or its like.",
                );
            }
            $selected += $matching;
        }

        return array_values($selected);
    }
}
