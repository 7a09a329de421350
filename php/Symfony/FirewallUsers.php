<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Framework\Users;
use Petstack\Roxy\Principal;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\Security\Core\Authentication\Token\PreAuthenticatedToken;
use Symfony\Component\Security\Core\User\UserInterface;

/**
 * The users of Symfony's firewalls. An origin's `roles` are those of its token, which can be fewer than the user's.
 *
 * @internal
 * @phpstan-type Origin array{firewall: string, id: string, class: string|null, roles: array<string>|null}
 * @extends Users<UserInterface, Origin>
 */
final class FirewallUsers extends Users
{
    /** A token must name one. */
    private const NO_FIREWALL = 'roxy';

    /**
     * @param (callable(UserInterface): Principal)|null $principalOf
     * @param (callable(Principal): ?UserInterface)|null $userOf
     */
    public function __construct(
        private readonly ?Firewalls $firewalls,
        ?callable $principalOf,
        ?callable $userOf,
    ) {
        parent::__construct($principalOf, $userOf);
    }

    public function of(Request $request): ?Principal
    {
        $token = $this->firewalls?->tokens->getToken();
        $user = $token?->getUser();

        return (
            $token === null || $user === null
                ? null
                : $this->principal($user, [
                    'firewall' => $this->security()->map->getFirewallConfig($request)?->getName() ?? self::NO_FIREWALL,
                    'id' => $user->getUserIdentifier(),
                    'class' => $user::class,
                    'roles' => $token->getRoleNames(),
                ])
        );
    }

    /**
     * @param string|null $firewall Default: that of the request, or else the first, that has a user provider.
     * @throws RoxyException If there is no such user.
     */
    public function logInById(string $identifier, ?string $firewall, ?Request $request): Principal
    {
        $firewall ??= $this->security()->withUsersFor($request) ?? self::NO_FIREWALL;
        $origin = ['firewall' => $firewall, 'id' => $identifier, 'class' => null, 'roles' => null];
        $principal = $this->loadPrincipal($origin);
        /** @var UserInterface $user */
        $user = $principal->user;
        $this->logIn($user, $origin);
        if ($request !== null) {
            $this->security()->putTokenInSession($request);
        }

        return $principal;
    }

    public function logOut(): void
    {
        $this->firewalls?->tokens->setToken(null);
    }

    #[\Override]
    public function prepare(?Principal $principal): ?Principal
    {
        Granted::useVoters($this->firewalls?->voters);

        return parent::prepare($principal);
    }

    /**
     * Runs $work, then brings back the token from before it. A firewall would store any other in the session.
     *
     * @template T
     * @param \Closure(): T $work
     * @return T
     */
    public function keepingToken(\Closure $work): mixed
    {
        $tokens = $this->firewalls?->tokens;
        $token = $tokens?->getToken();
        try {
            return $work();
        } finally {
            $tokens?->setToken($token);
        }
    }

    #[\Override]
    protected function usualPrincipal(object $user, array $origin): Principal
    {
        // An identifier is unique only within its provider.
        $provider = $this->security()->providerIds[$origin['firewall']] ?? $origin['firewall'];

        return new Principal(
            str_replace('security.user.provider.concrete.', replace: '', subject: $provider)
                . ":{$user->getUserIdentifier()}",
            array_values(array_unique(
                $this->security()->hierarchy->getReachableRoleNames($origin['roles'] ?? $user->getRoles()),
            )),
        );
    }

    #[\Override]
    protected function load(array $origin): ?UserInterface
    {
        return $this->security()->load($origin['firewall'], $origin['id'], $origin['class']);
    }

    #[\Override]
    protected function logIn(object $user, ?array $origin): void
    {
        $tokens = $this->security()->tokens;
        if ($tokens->getToken()?->getUser() !== $user) {
            $tokens->setToken(
                new PreAuthenticatedToken(
                    $user,
                    $origin['firewall'] ?? self::NO_FIREWALL,
                    $origin['roles'] ?? $user->getRoles(),
                ),
            );
        }
    }

    private function security(): Firewalls
    {
        return $this->firewalls ?? throw new \LogicException('Users need SecurityBundle, which is not installed.');
    }
}
