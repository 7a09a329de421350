<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Principal;

/**
 * Makes a framework's users principals, and principals its logged-in users.
 *
 * A principal carries in a claim where its user came from, so that another process can load that user again.
 *
 * @internal
 * @template TUser of object
 * @template TOrigin of array
 */
abstract class Users
{
    private const ORIGIN = 'roxy/origin';

    /**
     * @param (callable(TUser): Principal)|null $principalOf The application's own choice of id and scopes.
     * @param (callable(Principal): ?TUser)|null $userOf Finds the user of a principal that the framework cannot.
     */
    public function __construct(
        private readonly mixed $principalOf,
        private readonly mixed $userOf,
    ) {}

    /** Server's `prepare`: gives the principal its user, and logs that user in. */
    public function prepare(?Principal $principal): ?Principal
    {
        if ($principal === null) {
            return null;
        }
        /** @var TOrigin|null $origin */
        $origin = $principal->claims[self::ORIGIN] ?? null;
        /** @var TUser|null $user */
        $user = $principal->user ?? $this->find($principal, $origin);
        if ($user === null) {
            return null;
        }
        $this->logIn($user, $origin);

        return new Principal($principal->id, $principal->scopes, $user, $principal->claims);
    }

    /**
     * Who a call runs as, once the middleware has found $current for it. Null leaves it to $stored.
     *
     * @throws RoxyException If the credentials of a task now stand for someone else, or for nobody.
     */
    public static function confirm(?Principal $stored, ?Principal $current): ?Principal
    {
        return match (true) {
            $stored === null => $current,
            !array_key_exists(self::ORIGIN, $stored->claims) => null,
            default => $current?->id === $stored->id ? $current : throw self::gone(),
        };
    }

    /**
     * @param TUser $user
     * @param TOrigin $origin
     */
    protected function principal(object $user, array $origin): Principal
    {
        $chosen = $this->principalOf === null ? $this->usualPrincipal($user, $origin) : ($this->principalOf)($user);

        return new Principal($chosen->id, $chosen->scopes, $user, [...$chosen->claims, self::ORIGIN => $origin]);
    }

    /**
     * @param TOrigin $origin
     * @throws RoxyException If there is no such user.
     */
    protected function loadPrincipal(array $origin): Principal
    {
        return $this->principal($this->load($origin) ?? throw self::gone(), $origin);
    }

    /**
     * @param TUser $user
     * @param TOrigin $origin
     */
    abstract protected function usualPrincipal(object $user, array $origin): Principal;

    /**
     * @param TOrigin $origin
     * @return TUser|null
     */
    abstract protected function load(array $origin): ?object;

    /**
     * @param TUser $user
     * @param TOrigin|null $origin Null for a user that the application found for an OAuth token.
     */
    abstract protected function logIn(object $user, ?array $origin): void;

    /**
     * @param TOrigin|null $origin
     * @return TUser|null
     */
    private function find(Principal $principal, ?array $origin): ?object
    {
        if ($origin === null) {
            return $this->userOf === null ? null : ($this->userOf)($principal);
        }
        $user = $this->load($origin) ?? ($this->userOf === null ? null : ($this->userOf)($principal));

        // The same key can lead to someone else here, as in another tenant's database.
        return $user !== null && $this->principal($user, $origin)->id === $principal->id ? $user : throw self::gone();
    }

    private static function gone(): RoxyException
    {
        return new RoxyException('The user cannot be found, or may no longer sign in.', 401);
    }
}
