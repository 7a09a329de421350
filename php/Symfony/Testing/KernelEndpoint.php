<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\Testing;

use Petstack\Roxy\Framework\Destination;
use Petstack\Roxy\Server;
use Petstack\Roxy\Symfony\McpController;
use Petstack\Roxy\Symfony\ServerFactory;
use Petstack\Roxy\Testing\Endpoint;
use Petstack\Roxy\Testing\Posted;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpKernel\KernelInterface;
use Symfony\Component\HttpKernel\TerminableInterface;
use Symfony\Component\Routing\RouterInterface;

/** A server's route, for a TestClient whose requests pass the kernel's listeners and the firewall. */
final class KernelEndpoint implements Endpoint
{
    /** @param string $url A path, or a whole URL if the host matters. */
    public function __construct(
        private readonly KernelInterface $kernel,
        private readonly string $url = '/mcp',
    ) {}

    /** @internal */
    #[\Override]
    public function server(): Server
    {
        return $this->factory()->create();
    }

    /** @internal */
    #[\Override]
    public function runTask(string $id): bool
    {
        $factory = $this->factory();
        $factory->bridge->reset();

        return $factory->runTask($id);
    }

    /** @internal */
    #[\Override]
    public function post(array $headers, string $body, \Closure $write): Posted
    {
        /** @var Request $request */
        $request = (new Destination($this->url))->request($headers, $body);
        $response = $this->kernel->handle($request);
        $posted = Posted::read($response, $write);
        if ($this->kernel instanceof TerminableInterface) {
            $this->kernel->terminate($request, $response);
        }

        return $posted;
    }

    private function factory(): ServerFactory
    {
        $this->kernel->boot();
        /** @var RouterInterface $router */
        $router = $this->kernel->getContainer()->get('router');
        $request = Request::create($this->url, 'POST');
        $router->getContext()->fromRequest($request);
        $id = (string) ($router->match($request->getPathInfo())['_controller'] ?? '');
        $controller = $this->kernel->getContainer()->has($id) ? $this->kernel->getContainer()->get($id) : null;

        return $controller instanceof McpController
            ? $controller->factory
            : throw new \LogicException("{$this->url} is not the route of one of roxy's servers.");
    }
}
