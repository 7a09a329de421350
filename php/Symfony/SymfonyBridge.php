<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Framework\Bridge;
use Petstack\Roxy\Framework\Destination;
use Psr\Container\ContainerInterface;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\RequestStack;
use Symfony\Component\HttpKernel\Controller\ArgumentResolverInterface;
use Symfony\Component\Routing\Exception\MissingMandatoryParametersException;
use Symfony\Component\Routing\RouterInterface;
use Symfony\Contracts\Service\ResetInterface;

/** @internal */
final class SymfonyBridge extends Bridge
{
    /**
     * @param ContainerInterface $kernel The framework's services, which most requests do not need.
     * @param ContainerInterface $injected What the handlers' parameters get.
     * @param array<string, true> $services By class.
     */
    public function __construct(
        private readonly string $server,
        private readonly FirewallUsers $users,
        private readonly ContainerInterface $kernel,
        private readonly ContainerInterface $injected,
        private readonly array $services,
    ) {}

    /** The id under which the container has the value of a parameter with #[Autowire] or #[Target]. */
    public static function idOf(\ReflectionParameter $parameter): string
    {
        $class = (string) $parameter->getDeclaringClass()?->name;

        return "{$class}::{$parameter->getDeclaringFunction()->name}(\${$parameter->name})";
    }

    #[\Override]
    public function isService(string $class): bool
    {
        return array_key_exists($class, $this->services);
    }

    #[\Override]
    public function resolve(\ReflectionParameter $parameter): mixed
    {
        if ($this->injected->has(self::idOf($parameter))) {
            /** @var \ArrayObject<int, mixed> $value */
            $value = $this->injected->get(self::idOf($parameter));

            return $value[0];
        }
        /** @var ArgumentResolverInterface $resolver */
        $resolver = $this->kernel->get('argument_resolver');

        return $resolver->getArguments(
            $this->currentRequest() ?? new Request(),
            $this->resolve(...),
            new OneParameter($parameter),
        )[0];
    }

    #[\Override]
    public function refuse(\Throwable $thrown): void
    {
        ToolErrors::refuse($thrown);
    }

    /** Resets the services, as the kernel does between requests. */
    public function reset(): void
    {
        /** @var ResetInterface|null $resetter */
        $resetter = $this->kernel->has('services_resetter') ? $this->kernel->get('services_resetter') : null;
        $resetter?->reset();
    }

    #[\Override]
    protected function routes(?string $host): array
    {
        /** @var RouterInterface|null $router */
        $router = $this->kernel->has('router') ? $this->kernel->get('router') : null;
        $urls = [];
        foreach ($router?->getRouteCollection()->all() ?? [] as $name => $route) {
            $takesPost = $route->getMethods() === [] || in_array('POST', $route->getMethods(), strict: true);
            if (
                $router === null
                || !$takesPost
                || $route->getDefault('_controller') !== "roxy.controller.{$this->server}"
            ) {
                continue;
            }
            try {
                $url =
                    $host === null || $route->getHost() !== ''
                        ? $router->generate($name, referenceType: RouterInterface::ABSOLUTE_URL)
                        : "{$router->getContext()->getScheme()}://{$host}{$router->generate($name)}";
            } catch (MissingMandatoryParametersException) {
                $url = null;
            }
            $urls[$route->getHost() . $route->getPath()] = $url;
        }

        return $urls;
    }

    #[\Override]
    protected function currentRequest(): ?Request
    {
        /** @var RequestStack $requests */
        $requests = $this->kernel->get('request_stack');

        return $requests->getCurrentRequest();
    }

    #[\Override]
    protected function enter(?Request $request, Destination $destination, \Closure $core): void
    {
        // Messenger's worker does so by itself.
        if ($this->destination !== null) {
            $this->reset();
        }
        $this->users->keepingToken(function () use ($request, $destination, $core): void {
            $this->users->logOut();
            (new KernelReplay($this->kernel, $this->users, $destination, $core))->run($request);
        });
    }
}
