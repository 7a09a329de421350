<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** An authenticated caller. */
final class Principal
{
    /**
     * @param string $id Unique among all callers: sealed state, sessions and rate limits belong to it.
     * @param list<string> $scopes
     * @param object|null $user The application's own user object.
     * @param array<string, mixed> $claims Under OAuth, all of the token's claims.
     */
    public function __construct(
        public readonly string $id,
        public readonly array $scopes = [],
        public readonly ?object $user = null,
        public readonly array $claims = [],
    ) {}

    public function hasScope(string $scope): bool {}
}
