<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Auth\AuthManager;
use Illuminate\Contracts\Auth\Middleware\AuthenticatesRequests;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Framework\Destination;
use Petstack\Roxy\Principal;

/**
 * The user that `roxy:stdio --user` names, who has no credentials for the middleware to read.
 *
 * @internal
 */
final class GivenUser
{
    private const SANCTUM = ['user' => 'Laravel\Sanctum\HasApiTokens', 'abilities' => 'Laravel\Sanctum\TransientToken'];

    /** Where among the route's middleware a user is first asked for. */
    public readonly int $place;

    private readonly string $guard;

    /** @param list<mixed> $middleware */
    public function __construct(
        private readonly GuardUsers $users,
        private readonly Destination $destination,
        array $middleware,
    ) {
        $asking = array_filter($middleware, static fn(mixed $one): bool => RouteReplay::isA(
            $one,
            AuthenticatesRequests::class,
        ));
        $this->place = array_key_first($asking) ?? count($middleware);
        // As in `auth:api,web`.
        $match = [];
        $named = preg_match('/:([^,]+)/', (string) ($asking[$this->place] ?? ''), $match) === 1 ? $match[1] : null;
        $asked = $named ?? app(AuthManager::class)->getDefaultDriver();
        $given = $destination->guard ?? $asked;
        // The route's guard knows the same users if it has the same provider.
        $this->guard =
            $named !== null && GuardUsers::providerOf($asked) === GuardUsers::providerOf($given) ? $asked : $given;
    }

    /** Lets the guard know the user, if there is one yet. It is not the default guard until a user is asked for. */
    public function offer(): void
    {
        $default = app(AuthManager::class)->getDefaultDriver();
        rescue($this->logIn(...), report: false);
        app(AuthManager::class)->shouldUse($default);
    }

    /** @throws RoxyException If there is no such user. */
    public function logIn(): ?Principal
    {
        $id = $this->destination->user;
        $principal = $id === null ? null : $this->users->logInById($id, $this->guard);
        $user = $principal?->user;
        if (
            $user !== null
            && in_array(self::SANCTUM['user'], class_uses_recursive($user), strict: true)
            && method_exists($user, 'withAccessToken')
        ) {
            // What Sanctum gives a user who has logged in without a token: every ability.
            $user->withAccessToken(app(self::SANCTUM['abilities']));
        }

        return $principal;
    }
}
