<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** Makes a Server an OAuth 2.1 resource server that accepts one issuer's JWT access tokens. */
final class OAuth
{
    /**
     * @param string $issuer Exactly as in the tokens' `iss`.
     * @param string $resource The server's public URL, such as https://shop.example/mcp.
     * @param string|null $audience What the tokens' `aud` must hold. Default: $resource.
     * @param list<string> $scopes Needed for any access, and advertised to clients.
     * @param list<string>|null $algorithms Default: every asymmetric one.
     * @param string|null $jwksUri Default: found in the issuer's metadata.
     * @param string $scopePrefix What clients must put before a scope's name to ask the issuer for it.
     * @param array<string, list<string>> $impliedScopes The narrower scopes that a scope includes.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        public readonly string $issuer,
        public readonly string $resource,
        public readonly ?string $audience = null,
        public readonly array $scopes = [],
        public readonly ?array $algorithms = null,
        public readonly ?string $jwksUri = null,
        public readonly string $scopePrefix = '',
        public readonly array $impliedScopes = [],
    ) {}
}
