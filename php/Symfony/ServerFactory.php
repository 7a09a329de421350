<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Server;
use Psr\Container\ContainerInterface;

/**
 * Builds a server of the bundle's configuration.
 *
 * @internal
 * @mago-expect lint:excessive-parameter-list The container passes them by name.
 */
final class ServerFactory
{
    /** @var array<string, mixed> */
    private readonly array $arguments;

    /**
     * @param array<string, mixed> $options As configured.
     * @param array<string, mixed> $defaults Named arguments of Server.
     * @param list<class-string> $classes
     * @param (callable(Server): mixed)|null $configure
     */
    public function __construct(
        string $key,
        #[\SensitiveParameter]
        array $options,
        array $defaults,
        #[\SensitiveParameter]
        ?string $appSecret,
        string $storage,
        ContainerInterface $container,
        private readonly array $classes,
        private readonly mixed $configure,
        public readonly FirewallUsers $users,
        public readonly SymfonyBridge $bridge,
    ) {
        $this->arguments = ServerOptions::arguments($key, $options, (string) $appSecret, $storage)
        + $defaults
        + ['container' => $container, 'prepare' => $users->prepare(...), 'framework' => $bridge];
    }

    /** @param array<string, mixed> $overrides Named arguments of Server. */
    public function create(array $overrides = []): Server
    {
        $server = new Server(...$overrides + $this->arguments);
        $server->register(...$this->classes);
        if ($this->configure !== null) {
            ($this->configure)($server);
        }

        return $server;
    }

    /** Says whether the task was there to be run. */
    public function runTask(string $id): bool
    {
        // This one is a shared service.
        $bridge = clone $this->bridge;
        $bridge->build = fn(): Server => $this->create(['requirePrincipal' => false]);

        return (new Server(...['framework' => $bridge] + $this->arguments))->runTask($id);
    }
}
