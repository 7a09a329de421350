<?php

declare(strict_types=1);

namespace App\Security;

use Doctrine\DBAL\Connection;
use Symfony\Component\Security\Core\Exception\UserNotFoundException;
use Symfony\Component\Security\Core\User\InMemoryUser;
use Symfony\Component\Security\Core\User\UserInterface;
use Symfony\Component\Security\Core\User\UserProviderInterface;

final class UserProvider implements UserProviderInterface
{
    public function __construct(
        private readonly Connection $database,
    ) {}

    public function loadUserByIdentifier(string $identifier): UserInterface
    {
        $row = $this->database->fetchAssociative('SELECT * FROM users WHERE name = ?', [$identifier]);

        return (
            $row === false
                ? throw new UserNotFoundException()
                : new InMemoryUser($identifier, null, [$row['role']], $row['is_enabled'] === 1)
        );
    }

    public function refreshUser(UserInterface $user): UserInterface
    {
        return $this->loadUserByIdentifier($user->getUserIdentifier());
    }

    public function supportsClass(string $class): bool
    {
        return $class === InMemoryUser::class;
    }
}
