<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;
use Symfony\Component\HttpFoundation\Request;

/**
 * What the extension asks of a framework: Server's `framework`.
 *
 * @internal
 * @phpstan-import-type Fields from Destination
 */
abstract class Bridge
{
    /** Set by a stdio command, all of whose messages go there. */
    public ?Destination $destination = null;

    /**
     * Set by a worker. What a server offers can depend on the tenant, so it is built inside the middleware.
     *
     * @var (\Closure(): Server)|null
     */
    public ?\Closure $build = null;

    /** Whether the application has registered this class, so that no client may construct it. */
    abstract public function isService(string $class): bool;

    /** The value of a parameter that has one of the framework's attributes. */
    abstract public function resolve(\ReflectionParameter $parameter): mixed;

    /** @throws RoxyException If the framework would have answered what a handler threw with a 4xx status. */
    abstract public function refuse(\Throwable $thrown): void;

    /** A question can be answered only where it was asked, since another URL can be another tenant's. */
    public function place(): string
    {
        $request = $this->currentRequest();

        return $request === null ? '' : $request->getHost() . $request->getRequestUri();
    }

    /** @return Fields What a task keeps of the current request, besides its headers. */
    public function capture(): array
    {
        return ($this->destination ?? Destination::of($this->currentRequest()))->fields();
    }

    /**
     * Calls $proceed inside the middleware of a request that is rebuilt.
     *
     * @param Fields|null $captured Null for a message on stdio, and for a task of format 1.
     * @param array<string, string> $headers
     * @param Principal|null $stored A task's caller.
     * @param callable(?Principal, ?Server): bool $proceed Says whether the handler threw nothing.
     * @throws RoxyException If the middleware refuses.
     */
    public function run(?array $captured, array $headers, string $message, ?Principal $stored, callable $proceed): void
    {
        $destination = $captured === null
            ? $this->destination ?? new Destination($this->onlyUrl($headers['host'] ?? null))
            : new Destination(...$captured);
        $request = $destination->request($headers, $message);
        $isChecked = $request !== null || $destination->user !== null;

        $this->enter($request, $destination, fn(?Principal $current): bool => $proceed(
            $isChecked ? Users::confirm($stored, $current) : null,
            $this->build === null ? null : ($this->build)(),
        ));
    }

    /**
     * The URL of the server's route, or null if it has none.
     *
     * @throws \InvalidArgumentException If it has several, or the route has parameters.
     */
    public function onlyUrl(?string $host = null): ?string
    {
        $routes = $this->routes($host);
        if (count($routes) > 1 || in_array(null, $routes, strict: true)) {
            throw new \InvalidArgumentException(
                'The server is mounted at '
                . implode(', ', array_keys($routes))
                . ', so its middleware needs to be told which URL is meant: give roxy:stdio the option --url.',
            );
        }

        return array_values($routes)[0] ?? null;
    }

    /** @return array<string, string|null> The URL of each route of the server, by its pattern. Null if it has parameters. */
    abstract protected function routes(?string $host): array;

    /** Null unless it has matched a route. */
    abstract protected function currentRequest(): ?Request;

    /**
     * Calls $core with the caller, in a clean context and inside the middleware of $request if there is one.
     *
     * @param \Closure(?Principal): bool $core
     * @throws RoxyException If the middleware refuses.
     */
    abstract protected function enter(?Request $request, Destination $destination, \Closure $core): void;
}
