<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Auth\AuthManager;
use Illuminate\Auth\EloquentUserProvider;
use Illuminate\Contracts\Auth\Authenticatable;
use Illuminate\Contracts\Hashing\Hasher;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Http\Request;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Framework\Users;
use Petstack\Roxy\Principal;

/**
 * The users of Laravel's guards.
 *
 * @internal
 * @phpstan-type Origin array{guard: string, id: string, model: class-string<Model>|null}
 * @extends Users<Authenticatable, Origin>
 */
final class GuardUsers extends Users
{
    /** False if the request would go to a session guard that has no session, which is slow to find nobody. */
    public static function mayKnow(Request $request): bool
    {
        $auth = self::auth();

        return (
            $auth->hasResolvedGuards()
            || $request->hasSession()
            || config("auth.guards.{$auth->getDefaultDriver()}.driver") !== 'session'
        );
    }

    public function of(Request $request): ?Principal
    {
        /** @var Authenticatable|null $user */
        $user = $request->user();

        return (
            $user === null
                ? null
                : $this->principal($user, [
                    // The `auth` middleware makes the guard that it found the user in the default.
                    'guard' => self::auth()->getDefaultDriver(),
                    'id' => (string) $user->getAuthIdentifier(),
                    'model' => $user instanceof Model ? $user::class : null,
                ])
        );
    }

    /** @throws RoxyException If there is no such user. */
    public function logInById(string $id, string $guard): Principal
    {
        $origin = ['guard' => $guard, 'id' => $id, 'model' => null];
        $principal = $this->loadPrincipal($origin);
        /** @var Authenticatable $user */
        $user = $principal->user;
        $this->logIn($user, $origin);

        return $principal;
    }

    #[\Override]
    protected function usualPrincipal(object $user, array $origin): Principal
    {
        // Users that are not models share one class, whatever their table.
        $kind = $user instanceof Model ? $user::class : $origin['guard'];

        return new Principal("{$kind}:" . (string) $user->getAuthIdentifier());
    }

    #[\Override]
    protected function load(array $origin): ?Authenticatable
    {
        $provider =
            config("auth.guards.{$origin['guard']}.provider") === null && $origin['model'] !== null
                ? new EloquentUserProvider(app(Hasher::class), $origin['model'])
                : self::auth()->createUserProvider(self::providerOf($origin['guard']));

        return $provider?->retrieveById($origin['id']);
    }

    #[\Override]
    protected function logIn(object $user, ?array $origin): void
    {
        $auth = self::auth();
        $guard = $auth->guard($origin['guard'] ?? null);
        if ($guard->hasUser() && $guard->user() === $user) {
            return;
        }
        $guard->setUser($user);
        $auth->shouldUse($origin['guard'] ?? $auth->getDefaultDriver());
        // The request of a console command has no resolver.
        app(Request::class)->setUserResolver($auth->userResolver());
    }

    /** A guard that reads tokens need not name a provider, and then has the default guard's users. */
    public static function providerOf(string $guard): ?string
    {
        /** @var array<string, array{provider?: string|null}> $guards */
        $guards = config('auth.guards');

        return array_key_exists($guard, $guards)
            ? $guards[$guard]['provider'] ?? $guards[self::auth()->getDefaultDriver()]['provider'] ?? null
            : null;
    }

    private static function auth(): AuthManager
    {
        return app(AuthManager::class);
    }
}
