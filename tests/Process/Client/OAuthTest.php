<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Client\OAuthFlow;
use Petstack\Roxy\Exception\AuthorizationException;
use Petstack\Roxy\Tests\Process\Client\Support\Browser;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\MemoryStore;
use Petstack\Roxy\Tests\Process\Support\Json;

final class OAuthTest extends ClientTestCase
{
    private const CALLBACK = 'https://app.example/callback';

    private string $origin;
    private MemoryStore $store;

    protected function setUp(): void
    {
        parent::setUp();
        $this->origin = $this->web();
        $this->store = new MemoryStore();
    }

    public function testAUserAuthorizesAcrossRequestsAndTheTokenIsReused(): void
    {
        $url = $this->authorizationUrl();
        parse_str(parse_url($url, PHP_URL_QUERY), $asked);
        self::assertSame(['S256', 'orders', "{$this->origin}/protected"], [
            $asked['code_challenge_method'],
            $asked['scope'],
            $asked['resource'],
        ]);

        parse_str(parse_url(Browser::visit($url), PHP_URL_QUERY), $query);
        $this->forUser()->finishAuthorization($query);
        $before = count($this->requests());

        self::assertSame('in', $this->forUser()->callTool('echo', ['text' => 'in'])->text);
        self::assertSame(['/protected', '/protected'], array_column(array_slice($this->requests(), $before), 'path'));
        self::assertCount(1, $this->requests('/register'));
        self::assertMatchesRegularExpression('/^[a-z0-9.]{1,64}$/', array_key_first($this->store->values));
    }

    public function testACallbackWorksOnceAndOnlyWithTheStoreThatBeganIt(): void
    {
        [$first, $second] = [Browser::visit($this->authorizationUrl()), Browser::visit($this->authorizationUrl())];
        $stranger = new Client(
            "{$this->origin}/protected",
            oauth: OAuthFlow::authorizationCode(self::CALLBACK, new MemoryStore()),
        );

        self::assertThrows(
            AuthorizationException::class,
            static fn() => $stranger->finishAuthorization($first),
            'state',
        );
        self::assertThrows(
            AuthorizationException::class,
            fn() => $this->forUser()->finishAuthorization("{$second}x"),
            'state',
        );
        self::assertSame([], $this->grants());

        $this->forUser()->finishAuthorization($first);
        self::assertThrows(
            AuthorizationException::class,
            fn() => $this->forUser()->finishAuthorization($first),
            'state',
        );
    }

    public function testItRegistersForWhatTheServerOffersAndKeepsItsSecret(): void
    {
        $this->app->workspace->write('secret', 'issued');
        $this->app->workspace->write('metadata', Json::encode([
            'grant_types_supported' => ['authorization_code'],
            'token_endpoint_auth_methods_supported' => ['client_secret_post'],
        ]));

        $this->forUser()->finishAuthorization(Browser::visit($this->authorizationUrl()));

        $asked = $this->requests('/register')[0]['form'];
        self::assertSame([['authorization_code'], 'client_secret_post', 'web'], [
            $asked['grant_types'],
            $asked['token_endpoint_auth_method'],
            $asked['application_type'],
        ]);
        self::assertSame('issued', $this->requests('/token')[0]['form']['client_secret']);
    }

    public function testAUsersRefusalIsReported(): void
    {
        $callback = str_replace('code=', 'error=access_denied&x=', Browser::visit($this->authorizationUrl()));

        self::assertThrows(
            AuthorizationException::class,
            fn() => $this->forUser()->finishAuthorization($callback),
            'access_denied',
        );
    }

    public function testARefusedTokenIsRefreshedOnceForAllTheCallsInFlight(): void
    {
        $client = $this->forUser(browser: Browser::visit(...));
        $client->info();
        $this->app->workspace->write('access', 'revoked');

        self::assertSame(
            [false, false, false],
            array_column($client->callTools([['pid'], ['pid'], ['pid']]), 'isError'),
        );
        self::assertSame(['authorization_code', 'refresh_token'], $this->grants());
    }

    public function testAnExpiredTokenIsRefreshedBeforeItIsSent(): void
    {
        $this->app->workspace->write('lifetime', '0');
        $this->forUser()->finishAuthorization(Browser::visit($this->authorizationUrl()));
        $this->app->workspace->write('lifetime', '3600');
        $before = count($this->requests('/protected'));

        $this->forUser()->info();

        self::assertSame(['authorization_code', 'refresh_token'], $this->grants());
        self::assertCount($before + 1, $this->requests('/protected'));
    }

    public function testATokenThatAnotherProcessHasRefreshedIsTakenFromTheStore(): void
    {
        [$first, $second] = [$this->forUser(browser: Browser::visit(...)), $this->forUser()];
        $first->info();
        $second->info();
        $this->app->workspace->write('access', 'revoked');

        $first->callTool('pid');
        $second->callTool('pid');

        self::assertSame(['authorization_code', 'refresh_token'], $this->grants());
    }

    public function testARevokedGrantSendsTheUserBack(): void
    {
        $this->forUser(browser: Browser::visit(...))->info();
        $this->app->workspace->write('access', 'revoked');
        $this->app->workspace->write('refresh', 'revoked');

        self::assertStringStartsWith("{$this->origin}/authorize?", $this->authorizationUrl());
    }

    public function testClientCredentialsGetATokenAndAnotherWhenItIsRefused(): void
    {
        $this->forApplication()->info();
        $client = $this->forApplication();
        $client->info();
        self::assertSame(['client_credentials'], $this->grants());
        self::assertSame('orders', $this->requests('/token')[0]['form']['scope']);

        $this->app->workspace->write('access', 'revoked');

        self::assertFalse($client->callTool('pid')->isError);
        self::assertCount(2, $this->grants());
        self::assertStringNotContainsString('the secret', implode('', $this->store->values));
    }

    public function testAWrongSecretIsReportedAndNotShown(): void
    {
        $flow = OAuthFlow::clientCredentials('app', 'a wrong secret');
        $client = new Client("{$this->origin}/protected", oauth: $flow);

        $failure = self::assertThrows(AuthorizationException::class, $client->info(...), 'invalid_grant');

        self::assertStringNotContainsString('wrong secret', $failure->getMessage() . print_r($client, return: true));
    }

    public function testASecretGoesOnlyToItsOwnIssuer(): void
    {
        self::assertThrows(
            AuthorizationException::class,
            $this->forApplication(issuer: "{$this->origin}/ours")->info(...),
            'issuer',
        );
        self::assertSame([], $this->grants());

        $this->forApplication()->info();
        $this->app->workspace->write('access', 'revoked');
        $this->app->workspace->write('issuer', '/moved');

        self::assertThrows(AuthorizationException::class, $this->forApplication()->info(...), '/moved');
        self::assertCount(1, $this->grants());
        self::assertSame('fixture', $this->forApplication(issuer: "{$this->origin}/moved")->info()['name']);
    }

    public function testASecretDoesNotFollowARedirect(): void
    {
        $app = $this->app;
        $app->workspace->write('token_endpoint', "{$this->origin}/redirect?status=307&to={$this->web()}/token");

        self::assertThrows(AuthorizationException::class, $this->forApplication()->info(...));

        self::assertSame([], $this->requests());
    }

    public function testAUserIsSentOnlyToASecureUrl(): void
    {
        $this->app->workspace->write('authorization_endpoint', 'javascript:alert(1)');

        self::assertNull(
            self::assertThrows(AuthorizationException::class, $this->forUser()->info(...), 'not https')->getUrl(),
        );
    }

    private function forUser(mixed ...$options): Client
    {
        return new Client(
            "{$this->origin}/protected",
            oauth: OAuthFlow::authorizationCode(self::CALLBACK, $this->store, ...$options),
        );
    }

    private function forApplication(mixed ...$options): Client
    {
        return new Client(
            "{$this->origin}/protected",
            oauth: OAuthFlow::clientCredentials('app', 'the secret', $this->store, ...$options),
        );
    }

    private function authorizationUrl(): string
    {
        return self::assertThrows(AuthorizationException::class, $this->forUser()->info(...))->getUrl();
    }

    /** @return list<string> */
    private function grants(): array
    {
        return array_column(array_column($this->requests('/token'), 'form'), 'grant_type');
    }
}
