<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Framework\Destination;
use Petstack\Roxy\Framework\Replay;
use Petstack\Roxy\Principal;
use Psr\Container\ContainerInterface;
use Symfony\Component\EventDispatcher\EventDispatcherInterface;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\Event\ControllerArgumentsEvent;
use Symfony\Component\HttpKernel\Event\RequestEvent;
use Symfony\Component\HttpKernel\HttpKernel;
use Symfony\Component\HttpKernel\KernelEvents;

/**
 * Sends a rebuilt request through the kernel's listeners, to a call in the controller's place.
 *
 * @internal
 */
final class KernelReplay extends Replay
{
    /** After the listeners that find a tenant by the route, and just before the firewall. */
    private const BEFORE_FIREWALL = 9;

    /** @param \Closure(?Principal): bool $core */
    public function __construct(
        private readonly ContainerInterface $services,
        private readonly FirewallUsers $users,
        Destination $destination,
        \Closure $core,
    ) {
        parent::__construct($destination, $core);
    }

    public function run(?Request $request): void
    {
        if ($request === null) {
            ($this->core)($this->logIn(null));

            return;
        }
        /** @var HttpKernel $kernel */
        $kernel = $this->services->get('http_kernel');
        /** @var EventDispatcherInterface $events */
        $events = $this->services->get('event_dispatcher');
        // An error page is a request of its own.
        $onRequest = fn(RequestEvent $event) => $event->getRequest() === $request ? $this->begin($event) : null;
        $onArguments = fn(ControllerArgumentsEvent $event) => $event->getRequest() === $request
            ? $this->takeOver($event)
            : null;
        $events->addListener(KernelEvents::REQUEST, $onRequest, self::BEFORE_FIREWALL);
        $events->addListener(KernelEvents::CONTROLLER_ARGUMENTS, $onArguments, PHP_INT_MIN);
        try {
            $response = $this->throttles()->muted(static fn(): Response => $kernel->handle($request));
        } finally {
            $events->removeListener(KernelEvents::REQUEST, $onRequest);
            $events->removeListener(KernelEvents::CONTROLLER_ARGUMENTS, $onArguments);
        }
        $kernel->terminate($request, $response);
        $this->conclude($response);
    }

    private function begin(RequestEvent $event): void
    {
        $refusal = $this->refusalOf(fn(): ?Principal => $this->logIn($event->getRequest()));
        if ($refusal !== null) {
            $event->setResponse($refusal);
        }
    }

    private function takeOver(ControllerArgumentsEvent $event): void
    {
        $request = $event->getRequest();
        $event->setArguments([]);
        $call = fn() => $this->users->keepingToken(fn() => $this->call($request));
        $event->setController(fn(): Response => $this->refusalOf($call) ?? new Response());
    }

    private function call(Request $request): void
    {
        $caller = $this->users->of($request);
        // An open session would block its user's other requests for as long as a task runs.
        if ($request->hasSession(skipIfUninitialized: true) && $request->getSession()->isStarted()) {
            $request->getSession()->save();
        }
        $this->throttles()->counting(fn(): bool => ($this->core)($caller));
        $this->hasRun = true;
    }

    private function logIn(?Request $request): ?Principal
    {
        $user = $this->destination->user;

        return $user === null ? null : $this->users->logInById($user, $this->destination->guard, $request);
    }

    private function throttles(): Throttles
    {
        /** @var Throttles */
        return $this->services->get(Throttles::class);
    }
}
