<?php

declare(strict_types=1);

namespace App\Mcp;

use App\Probe\Probe;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Attribute\Inject;
use Symfony\Bundle\SecurityBundle\Security;
use Symfony\Component\HttpKernel\Exception\HttpException;
use Symfony\Component\Security\Core\Exception\BadCredentialsException;
use Symfony\Component\Security\Core\User\UserInterface;
use Symfony\Component\Validator\Constraints;
use Symfony\Component\Validator\Exception\ValidationFailedException;
use Symfony\Component\Validator\Validator\ValidatorInterface;

final class Tools
{
    use Probe;

    public function __construct(
        private readonly Security $security,
    ) {}

    #[AsTool]
    public function refuse(ValidatorInterface $validator, string $how): never
    {
        throw match ($how) {
            'conflict' => new HttpException(409, 'The row is locked by job 7.'),
            'server error' => new HttpException(503, 'The database is on fire.'),
            'authenticate' => new BadCredentialsException('The hash differs.'),
            'validate' => new ValidationFailedException(null, $validator->validate(
                ['sku' => ''],
                new Constraints\Collection(['sku' => new Constraints\NotBlank()]),
            )),
        };
    }

    #[AsTool(scopes: ['ROLE_STAFF'])]
    public function stock(): string
    {
        return 'Plenty.';
    }

    #[AsTool]
    public function injected(
        #[Inject('request_stack')]
        object $requests,
        ?UserInterface $user,
        ?\Countable $missing = null,
    ): array {
        return [
            'path' => $requests->getCurrentRequest()->getPathInfo(),
            'user' => $user?->getUserIdentifier(),
            'missing' => $missing,
        ];
    }

    private function userName(): ?string
    {
        return $this->security->getUser()?->getUserIdentifier();
    }
}
