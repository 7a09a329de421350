<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Symfony\Component\HttpFoundation\Request;

/**
 * Where a call was sent, and by whom: enough to rebuild its request in another process.
 *
 * @internal
 * @phpstan-type Fields array{
 *     url: string|null, server: array<string, string>, headers: array<string, string>,
 *     user: string|null, guard: string|null
 * }
 */
final class Destination
{
    /** The variables in which a web server says who the client is. */
    private const CLIENT = '/^(REMOTE_USER$|SSL_CLIENT_)/';

    /**
     * @param string|null $url Null where there is no route, and so no middleware.
     * @param array<string, string> $server
     * @param array<string, string> $headers Those that the call itself does not have.
     * @param string|null $user The id of a user to log in without credentials.
     * @param string|null $guard The guard or firewall that knows that user.
     */
    public function __construct(
        public readonly ?string $url,
        private readonly array $server = [],
        #[\SensitiveParameter]
        private readonly array $headers = [],
        public readonly ?string $user = null,
        public readonly ?string $guard = null,
    ) {}

    /** It keeps what the trusted proxies have said, since a worker may not trust the same ones. */
    public static function of(?Request $request): self
    {
        if ($request === null || $request->getRealMethod() !== 'POST') {
            return new self(null);
        }
        $base = $request->getBaseUrl();
        $query = $request->server->getString('QUERY_STRING');
        /** @var array<string, string> $client */
        $client = array_filter(
            $request->server->all(),
            static fn(int|string $name): bool => preg_match(self::CLIENT, (string) $name) === 1,
            ARRAY_FILTER_USE_KEY,
        );

        return new self(
            $request->getSchemeAndHttpHost() . $base . $request->getPathInfo() . ($query === '' ? '' : "?{$query}"),
            [
                'REMOTE_ADDR' => (string) $request->getClientIp(),
                'SCRIPT_NAME' => $base,
                'SCRIPT_FILENAME' => $base,
                ...$client,
            ],
        );
    }

    /**
     * From the options of a stdio command.
     *
     * @param list<string> $lines Each is `Name: value`.
     */
    public static function given(?string $url, #[\SensitiveParameter] array $lines, ?string $user, ?string $guard): self
    {
        $headers = [];
        foreach ($lines as $line) {
            $parts = explode(':', $line, limit: 2);
            $headers[trim($parts[0])] = trim(
                $parts[1] ?? throw new \InvalidArgumentException('--header must have the form "Name: value".'),
            );
        }
        if ($user !== null && array_key_exists('authorization', array_change_key_case($headers))) {
            throw new \InvalidArgumentException('Give either --user or a header Authorization.');
        }
        if (array_key_exists('host', array_change_key_case($headers))) {
            throw new \InvalidArgumentException('Give the host in --url, and not in --header.');
        }
        if ($url === null && $headers !== []) {
            throw new \InvalidArgumentException('The server has no route, so no middleware could read --header.');
        }

        return new self($url, [], $headers, $user, $guard);
    }

    /** @return Fields */
    public function fields(): array
    {
        return [
            'url' => $this->url,
            'server' => $this->server,
            'headers' => $this->headers,
            'user' => $this->user,
            'guard' => $this->guard,
        ];
    }

    /** @param array<string, string> $headers */
    public function request(#[\SensitiveParameter] array $headers, string $body): ?Request
    {
        if ($this->url === null) {
            return null;
        }
        $headers = array_change_key_case($headers + $this->headers) + ['content-type' => 'application/json'];
        // The URL has the host and the prefix already, and the body may be of another length.
        $headers = array_diff_key($headers, array_flip(['host', 'x-forwarded-prefix', 'content-length']));
        $request = Request::create(
            $this->url,
            'POST',
            cookies: self::cookies($headers['cookie'] ?? ''),
            server: $this->server,
            content: $body,
        );
        // It has made these up.
        foreach (['HTTP_ACCEPT', 'HTTP_ACCEPT_CHARSET', 'HTTP_ACCEPT_LANGUAGE', 'HTTP_USER_AGENT'] as $name) {
            $request->server->remove($name);
        }
        foreach ($headers + ['accept' => 'application/json'] as $name => $value) {
            $request->server->set(strtoupper(strtr("http-{$name}", ['-' => '_'])), $value);
        }
        $request->server->set('CONTENT_TYPE', $headers['content-type'] ?? '');
        $request->headers->replace($request->server->getHeaders());

        return $request;
    }

    /** @return array<array-key, mixed> As PHP would fill $_COOKIE. */
    private static function cookies(#[\SensitiveParameter] string $header): array
    {
        $cookies = [];
        // Of two with one name, the first counts.
        parse_str(implode('&', array_reverse(explode(';', strtr($header, ['&' => '%26', '+' => '%2B'])))), $cookies);

        return $cookies;
    }
}
