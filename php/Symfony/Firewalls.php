<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Psr\Container\ContainerInterface;
use Symfony\Bundle\SecurityBundle\Security\FirewallMap;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Session\Session;
use Symfony\Component\HttpFoundation\Session\Storage\MockArraySessionStorage;
use Symfony\Component\Security\Core\Authentication\Token\Storage\TokenStorageInterface;
use Symfony\Component\Security\Core\Authorization\AuthorizationCheckerInterface;
use Symfony\Component\Security\Core\Exception\AccountStatusException;
use Symfony\Component\Security\Core\Exception\UserNotFoundException;
use Symfony\Component\Security\Core\Role\RoleHierarchyInterface;
use Symfony\Component\Security\Core\User\UserCheckerInterface;
use Symfony\Component\Security\Core\User\UserInterface;
use Symfony\Component\Security\Core\User\UserProviderInterface;

/**
 * The services of SecurityBundle, which an application need not have.
 *
 * @internal
 * @mago-expect lint:excessive-parameter-list The container passes them.
 */
final class Firewalls
{
    /** @param array<string, string> $providerIds The id of each firewall's user provider, if it has one. */
    public function __construct(
        public readonly TokenStorageInterface $tokens,
        public readonly AuthorizationCheckerInterface $voters,
        public readonly RoleHierarchyInterface $hierarchy,
        public readonly FirewallMap $map,
        private readonly ContainerInterface $services,
        public readonly array $providerIds,
    ) {}

    /** The request's firewall if that has a user provider, or else the first that has. */
    public function withUsersFor(?Request $request): ?string
    {
        $name = $request === null ? null : $this->map->getFirewallConfig($request)?->getName();

        return $name !== null && array_key_exists($name, $this->providerIds)
            ? $name
            : array_key_first($this->providerIds);
    }

    /** A firewall that has a session believes nothing else, so the request gets one that lives in memory. */
    public function putTokenInSession(Request $request): void
    {
        $context = $this->map->getFirewallConfig($request)?->getContext();
        if ($context === null) {
            return;
        }
        $session = new Session(new MockArraySessionStorage());
        $session->set("_security_{$context}", serialize($this->tokens->getToken()));
        $request->setSession($session);
        $request->cookies->set($session->getName(), $session->getId());
    }

    /** @param string|null $class What the user was, if it has been seen before. */
    public function load(string $firewall, string $identifier, ?string $class): ?UserInterface
    {
        if (!array_key_exists($firewall, $this->providerIds)) {
            return null;
        }
        /** @var UserProviderInterface<UserInterface> $provider */
        $provider = $this->services->get("provider.{$firewall}");
        /** @var UserCheckerInterface $checker */
        $checker = $this->services->get("checker.{$firewall}");
        // An authenticator can take its users from elsewhere, and the provider may know a namesake.
        if ($class !== null && !$provider->supportsClass($class)) {
            return null;
        }
        try {
            $user = $provider->loadUserByIdentifier($identifier);
            $checker->checkPreAuth($user);
            $checker->checkPostAuth($user);

            return $user;
        } catch (UserNotFoundException|AccountStatusException) {
            return null;
        }
    }
}
