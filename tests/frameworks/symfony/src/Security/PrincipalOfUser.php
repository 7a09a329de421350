<?php

declare(strict_types=1);

namespace App\Security;

use Petstack\Roxy\Principal;
use Symfony\Component\Security\Core\User\UserInterface;

final class PrincipalOfUser
{
    public function __invoke(UserInterface $user): Principal
    {
        return new Principal('user:' . ['ada' => 1, 'bob' => 2][$user->getUserIdentifier()], ['orders:refund']);
    }
}
