<?php

declare(strict_types=1);

namespace App\Security;

use Symfony\Component\Security\Core\Authentication\Token\TokenInterface;
use Symfony\Component\Security\Core\Authorization\Voter\Voter;

final class OrderVoter extends Voter
{
    protected function supports(string $attribute, mixed $subject): bool
    {
        return str_starts_with($attribute, 'ORDER_');
    }

    protected function voteOnAttribute(
        string $attribute,
        mixed $subject,
        #[\SensitiveParameter]
        TokenInterface $token,
        mixed $vote = null,
    ): bool {
        return $attribute === 'ORDER_VIEW'
            ? $subject->owner === $token->getUserIdentifier()
            : in_array('ROLE_ADMIN', $token->getRoleNames(), true);
    }
}
