<?php

declare(strict_types=1);

namespace Petstack\Roxy\Client;

/**
 * Keeps one user's OAuth state between requests: tokens, the client's registration, and authorizations
 * under way. The values are secrets. Two users must never share a store.
 */
interface TokenStore
{
    /** @param string $key At most 64 letters, digits and dots. There is one for each server. */
    public function get(string $key): ?string;

    public function set(string $key, string $value): void;
}
