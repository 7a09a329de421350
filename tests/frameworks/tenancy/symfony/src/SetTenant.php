<?php

declare(strict_types=1);

namespace App;

use App\Probe\Tenant;
use Symfony\Component\DependencyInjection\Attribute\Autowire;
use Symfony\Component\EventDispatcher\Attribute\AsEventListener;
use Symfony\Component\HttpKernel\Event\RequestEvent;
use Symfony\Component\HttpKernel\Exception\AccessDeniedHttpException;
use Symfony\Component\HttpKernel\Exception\TooManyRequestsHttpException;
use Symfony\Component\HttpKernel\KernelEvents;
use Symfony\Component\RateLimiter\RateLimiterFactory;

final class SetTenant
{
    public function __construct(
        #[Autowire(service: 'limiter.scarce')]
        private readonly RateLimiterFactory $limiter,
    ) {}

    #[AsEventListener]
    public function enter(RequestEvent $event): void
    {
        $route = $event->getRequest()->attributes;
        if (Tenant::isSuspended($route->getString('tenant'))) {
            throw new AccessDeniedHttpException();
        }
        if ($route->get('end') === 'scarce' && !$this->limiter->create()->consume()->isAccepted()) {
            throw new TooManyRequestsHttpException();
        }
        Tenant::$current = $route->get('tenant');
    }

    #[AsEventListener(KernelEvents::FINISH_REQUEST)]
    public function leave(): void
    {
        Tenant::$current = null;
    }
}
