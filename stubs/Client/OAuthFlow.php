<?php

declare(strict_types=1);

namespace Petstack\Roxy\Client;

/** How a Client gets its tokens. It finds the authorization server by itself, and renews what expires. */
final class OAuthFlow
{
    private function __construct() {}

    /**
     * Acts for a user, by authorization code with PKCE. It needs $tokenStore or $browser.
     *
     * @param (callable(string $url): string)|null $browser Takes the user to the URL, and returns the URL
     *        that they came back to. Without it, a request throws an AuthorizationException with the URL.
     * @param string|null $clientId Default: $clientMetadataUrl if that is supported, or else the client registers.
     * @param string|null $clientMetadataUrl Where the application publishes its client ID metadata document.
     * @param list<string> $scopes Default: those that the server asks for.
     * @param string|null $issuer The only authorization server to accept. It may be on a private network.
     *
     * @throws \InvalidArgumentException
     */
    public static function authorizationCode(
        string $redirectUri,
        ?TokenStore $tokenStore = null,
        ?callable $browser = null,
        ?string $clientId = null,
        #[\SensitiveParameter]
        ?string $clientSecret = null,
        ?string $clientMetadataUrl = null,
        array $scopes = [],
        ?string $issuer = null,
    ): OAuthFlow {}

    /**
     * Acts for the application itself.
     *
     * @param TokenStore|null $tokenStore Without one, each Client gets a token of its own.
     * @param list<string> $scopes Default: those that the server asks for.
     * @param string|null $issuer The only authorization server that may see the secret. It may be on a private network.
     *
     * @throws \InvalidArgumentException
     */
    public static function clientCredentials(
        string $clientId,
        #[\SensitiveParameter]
        string $clientSecret,
        ?TokenStore $tokenStore = null,
        array $scopes = [],
        ?string $issuer = null,
    ): OAuthFlow {}
}
