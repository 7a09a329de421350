<?php

declare(strict_types=1);

namespace App\Mcp;

use App\Probe\TenantTools;
use Petstack\Roxy\Attribute\AsTool;
use Symfony\Bundle\SecurityBundle\Security;
use Symfony\Component\DependencyInjection\Attribute\Autowire;
use Symfony\Component\HttpFoundation\RequestStack;
use Symfony\Component\RateLimiter\RateLimiterFactory;

final class Notes
{
    use TenantTools;

    public function __construct(
        private readonly Security $security,
        private readonly RequestStack $requests,
    ) {}

    #[AsTool(task: true)]
    public function count(#[Autowire(service: 'limiter.scarce')] RateLimiterFactory $limiter): string
    {
        return (string) (5 - $limiter->create('own')->consume()->getRemainingTokens());
    }

    private function surroundings(): array
    {
        $request = $this->requests->getCurrentRequest();

        return [$this->security->getUser()?->getUserIdentifier(), $request?->getLocale(), $request?->getHost()];
    }
}
