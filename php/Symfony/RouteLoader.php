<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Framework\ServerOptions;
use Symfony\Component\Config\Loader\Loader;
use Symfony\Component\Routing\Route;
use Symfony\Component\Routing\RouteCollection;

/**
 * Loads the routes of type `roxy`: each server's endpoint, and its OAuth metadata.
 *
 * @internal
 */
final class RouteLoader extends Loader
{
    /** @param array<string, array{path: string|null, resource: string|null}> $servers */
    public function __construct(
        private readonly array $servers,
    ) {
        parent::__construct();
    }

    #[\Override]
    public function supports(mixed $resource, ?string $type = null): bool
    {
        return $type === 'roxy';
    }

    #[\Override]
    public function load(mixed $resource, ?string $type = null): RouteCollection
    {
        $routes = new RouteCollection();
        foreach ($this->servers as $key => $server) {
            $defaults = ['_controller' => "roxy.controller.{$key}"];
            if ($server['path'] !== null) {
                $routes->add("roxy_{$key}", new Route($server['path'], $defaults));
            }
            if ($server['resource'] !== null) {
                $routes->add(
                    "roxy_{$key}_oauth",
                    new Route(ServerOptions::metadataPath($server['resource']), $defaults, methods: ['GET', 'OPTIONS']),
                );
            }
        }

        return $routes;
    }
}
