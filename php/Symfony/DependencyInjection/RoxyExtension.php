<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Server;
use Petstack\Roxy\Symfony\Firewalls;
use Petstack\Roxy\Symfony\FirewallUsers;
use Petstack\Roxy\Symfony\McpController;
use Petstack\Roxy\Symfony\RouteLoader;
use Petstack\Roxy\Symfony\RunTask;
use Petstack\Roxy\Symfony\RunTaskHandler;
use Petstack\Roxy\Symfony\ServerFactory;
use Petstack\Roxy\Symfony\StdioCommand;
use Petstack\Roxy\Symfony\SymfonyBridge;
use Petstack\Roxy\Symfony\TaskQueue;
use Petstack\Roxy\Symfony\Throttles;
use Symfony\Component\DependencyInjection\Argument\ServiceLocatorArgument;
use Symfony\Component\DependencyInjection\Argument\TaggedIteratorArgument;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\ContainerInterface;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Extension\Extension;
use Symfony\Component\DependencyInjection\Reference;

/**
 * @internal
 * @phpstan-type Config array{
 *     path?: string|null, public: bool, classes: list<string>, configure?: string|null, principal?: string|null,
 *     user?: string|null, events: bool, task_transport?: string|null, oauth?: array{resource?: string}|null,
 *     ...<string, mixed>
 * }
 */
final class RoxyExtension extends Extension
{
    /** On each ServerFactory, with the server's `key` and the `classes` that it serves. */
    public const FACTORY_TAG = 'roxy.factory';

    public const BRIDGE_TAG = 'roxy.bridge';

    /** What a SymfonyBridge may ask for. */
    private const KERNEL_SERVICES = [
        'argument_resolver',
        'event_dispatcher',
        'http_kernel',
        'request_stack',
        'router',
        'services_resetter',
        Throttles::class,
    ];

    /** @param array<array-key, array<array-key, mixed>> $configs */
    #[\Override]
    public function load(array $configs, ContainerBuilder $container): void
    {
        /** @var array{servers: array<string, Config>} $config */
        $config = $this->processConfiguration(new Configuration(), $configs);
        $routes = [];
        foreach ($config['servers'] as $key => $server) {
            $classes = count($config['servers']) === 1 && $server['classes'] === [] ? [''] : $server['classes'];
            $container->setDefinition(
                "roxy.factory.{$key}",
                self::factory($container, $key, $server),
            )->addTag(self::FACTORY_TAG, ['key' => $key, 'classes' => $classes]);
            self::addBridge($container, $key, $server);
            self::addServices($container, $key);
            $server += ['path' => $key === ServerOptions::DEFAULT_SERVER ? '/mcp' : null];
            $routes[$key] = ['path' => $server['path'], 'resource' => $server['oauth']['resource'] ?? null];
        }

        $container->register(Throttles::class, Throttles::class);
        $factories = new ServiceLocatorArgument(new TaggedIteratorArgument(self::FACTORY_TAG, 'key'));
        $container
            ->register('roxy.route_loader', RouteLoader::class)
            ->setArguments([$routes])
            ->addTag('routing.loader');
        $container
            ->register('roxy.stdio_command', StdioCommand::class)
            ->setArguments([$factories])
            ->addTag('console.command');
        $container
            ->register('roxy.task_handler', RunTaskHandler::class)
            ->setArguments([$factories])
            ->addTag('messenger.message_handler', ['handles' => RunTask::class]);
    }

    /** @param Config $server */
    private static function addBridge(ContainerBuilder $container, string $key, array $server): void
    {
        $container
            ->register("roxy.users.{$key}", FirewallUsers::class)
            ->setArguments([
                self::optional(Firewalls::class),
                self::service($server['principal'] ?? null),
                self::service($server['user'] ?? null),
            ]);
        $kernel = new ServiceLocatorArgument(array_combine(self::KERNEL_SERVICES, array_map(
            static fn(string $id): Reference => new Reference($id, ContainerInterface::IGNORE_ON_INVALID_REFERENCE),
            self::KERNEL_SERVICES,
        )));
        // The compiler's passes fill in the last two.
        $container
            ->register("roxy.bridge.{$key}", SymfonyBridge::class)
            ->setArguments([$key, new Reference("roxy.users.{$key}"), $kernel, null, []])
            ->addTag(self::BRIDGE_TAG);
    }

    private static function addServices(ContainerBuilder $container, string $key): void
    {
        $factory = new Reference("roxy.factory.{$key}");
        $container
            ->register("roxy.controller.{$key}", McpController::class)
            ->setArguments([$factory])
            ->addTag('controller.service_arguments')
            ->setPublic(true);
        $container->register("roxy.server.{$key}", Server::class)->setFactory([$factory, 'create'])->setShared(false);
        $container->registerAliasForArgument("roxy.server.{$key}", Server::class, "{$key}.server");
        if ($key === ServerOptions::DEFAULT_SERVER) {
            $container->setAlias(Server::class, "roxy.server.{$key}");
        }
    }

    /** @param Config $server */
    private static function factory(ContainerBuilder $container, string $key, array $server): Definition
    {
        $transport = $server['task_transport'] ?? null;

        return new Definition(ServerFactory::class, [
            '$key' => $key,
            '$options' => array_intersect_key($server, array_flip(Configuration::serverOptions())),
            '$storage' => '%kernel.project_dir%/var/roxy/%kernel.environment%',
            '$users' => new Reference("roxy.users.{$key}"),
            '$bridge' => new Reference("roxy.bridge.{$key}"),
            '$configure' => self::service($server['configure'] ?? null),
            '$defaults' => [
                'requirePrincipal' => !$server['public'] && $container->getParameter('kernel.environment') !== 'dev',
                'logger' => self::optional('logger'),
                'debug' => '%kernel.debug%',
                'events' => $server['events'] ? new Reference('event_dispatcher') : null,
                'taskQueue' => $transport === null
                    ? null
                    : new Definition(TaskQueue::class, [new Reference('messenger.default_bus'), $transport, $key]),
            ],
        ]);
    }

    private static function service(?string $id): ?Reference
    {
        return $id === null ? null : new Reference($id);
    }

    private static function optional(string $id): Reference
    {
        return new Reference($id, ContainerInterface::NULL_ON_INVALID_REFERENCE);
    }
}
