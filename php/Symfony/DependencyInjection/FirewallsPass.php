<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Symfony\Firewalls;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\Compiler\ServiceLocatorTagPass;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Security\Core\User\UserInterface;

/**
 * Registers Firewalls, if the application has SecurityBundle.
 *
 * @internal
 */
final class FirewallsPass implements CompilerPassInterface
{
    public const CURRENT_USER = 'roxy.current_user';

    /** The place of the user provider's id among the arguments of FirewallConfig. */
    private const PROVIDER = 5;

    #[\Override]
    public function process(ContainerBuilder $container): void
    {
        if (!$container->hasParameter('security.firewalls')) {
            return;
        }
        /** @var list<string> $firewalls */
        $firewalls = $container->getParameter('security.firewalls');
        $providerIds = [];
        $services = [];
        foreach ($firewalls as $name) {
            /** @var string|null $id */
            $id =
                $container->getDefinition("security.firewall.map.config.{$name}")->getArguments()['index_'
                    . self::PROVIDER] ?? null;
            if ($id !== null) {
                $providerIds[$name] = $id;
                $services["provider.{$name}"] = new Reference($id);
                $services["checker.{$name}"] = new Reference("security.user_checker.{$name}");
            }
        }

        $container
            ->register(Firewalls::class, Firewalls::class)
            ->setArguments([
                new Reference('security.token_storage'),
                new Reference('security.authorization_checker'),
                new Reference('security.role_hierarchy'),
                new Reference('security.firewall.map'),
                ServiceLocatorTagPass::register($container, $services),
                $providerIds,
            ]);
        $container
            ->register(self::CURRENT_USER, UserInterface::class)
            ->setFactory([new Reference('security.helper'), 'getUser'])
            ->setShared(false);
    }
}
