<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Server;
use Symfony\Component\Config\Definition\Builder\ArrayNodeDefinition;
use Symfony\Component\Config\Definition\Builder\TreeBuilder;
use Symfony\Component\Config\Definition\ConfigurationInterface;

/** @internal */
final class Configuration implements ConfigurationInterface
{
    /** The parameters of Server that the bundle supplies, or that Security does the work of. */
    private const SUPPLIED = [
        'transport',
        'logger',
        'container',
        'tokens',
        'authenticate',
        'requirePrincipal',
        'prepare',
        'events',
        'taskQueue',
        'framework',
    ];

    /** @return list<string> The other parameters, in snake case. */
    public static function serverOptions(): array
    {
        $names = array_column((new \ReflectionMethod(Server::class, '__construct'))->getParameters(), 'name');

        return array_values(array_map(
            static fn(string $name): string => strtolower((string) preg_replace(
                '/[A-Z]/',
                replacement: '_$0',
                subject: $name,
            )),
            array_diff($names, self::SUPPLIED),
        ));
    }

    #[\Override]
    public function getConfigTreeBuilder(): TreeBuilder
    {
        /** @var TreeBuilder<'array'> $tree */
        $tree = new TreeBuilder('roxy');
        /** @var ArrayNodeDefinition $root */
        $root = $tree->getRootNode();
        $servers = $root->children()->arrayNode('servers');
        $servers
            ->normalizeKeys(false)
            ->useAttributeAsKey('key')
            ->addDefaultChildrenIfNoneSet(ServerOptions::DEFAULT_SERVER);
        $servers->validate()->always(self::checkApart(...));
        $server = $servers->arrayPrototype()->children();

        $server->scalarNode('path')->info('Its route. Default: /mcp for the server "default", and none for any other.');
        $server
            ->booleanNode('public')
            ->defaultFalse()
            ->info('Serves anonymous callers outside the dev environment too.');
        $server
            ->arrayNode('classes')
            ->info('The classes, or namespaces, that it serves. An only server defaults to all that are marked.')
            ->scalarPrototype();
        $server->scalarNode('configure')->info('A service that is called with the Server.');
        $server->scalarNode('principal')->info('A service that is called with a user, and returns its Principal.');
        $server
            ->scalarNode('user')
            ->info('A service that is called with the Principal of an OAuth token, and returns its user.');
        $server->booleanNode('events')->defaultFalse()->info('Dispatches CallStarted and CallFinished.');
        $server->scalarNode('task_transport')->info('The Messenger transport that runs tasks.');
        foreach (self::serverOptions() as $option) {
            $server->variableNode($option)->info('See ' . Server::class . '.');
        }

        return $tree;
    }

    /**
     * @param array<string, array{classes: list<string>, configure?: string|null, ...}> $servers
     * @return array<string, mixed>
     */
    private static function checkApart(array $servers): array
    {
        foreach (count($servers) > 1 ? $servers : [] as $key => $server) {
            if ($server['classes'] === [] && ($server['configure'] ?? null) === null) {
                throw new \InvalidArgumentException(
                    "There are several servers, so \"{$key}\" needs \"classes\" or \"configure\": it must not get the others' tools.",
                );
            }
        }

        return $servers;
    }
}
