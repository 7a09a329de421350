<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\OAuth;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Access\SigningKey;
use Petstack\Roxy\Tests\Support\Json;

final class JwtTest extends AccessTestCase
{
    private const ALGORITHMS = ['RS256', 'RS512', 'ES256', 'ES384', 'EdDSA'];

    private static ?Issuer $issuer;

    public static function setUpBeforeClass(): void
    {
        self::$issuer = new Issuer();
        $keys = array_map(static fn(string $name): array => SigningKey::named($name, $name)->jwk(), self::ALGORITHMS);
        self::$issuer->serve(Issuer::KEYS, [
            'keys' => [
                ['kid' => 'strange', 'kty' => 'of a later standard'],
                ['kid' => 'shared', 'kty' => 'oct', 'k' => base64_encode('a published secret')],
                [...SigningKey::named('sealing')->jwk(), 'use' => 'enc'],
                SigningKey::named()->jwk(),
                ...$keys,
            ],
        ]);
    }

    public static function tearDownAfterClass(): void
    {
        self::$issuer = null;
    }

    public function testEachAsymmetricAlgorithmPassesUnlessTheListLeavesItOut(): void
    {
        foreach (self::ALGORITHMS as $algorithm) {
            $token = self::$issuer->token(key: SigningKey::named($algorithm, $algorithm));
            $narrow = (new Caller($this->trusting(self::$issuer, algorithms: ['ES256']), $token))->call();

            self::assertSame('owner', (new Caller($this->trusting(self::$issuer), $token))->call()->text());
            self::assertSame($algorithm === 'ES256' ? null : 401, $narrow->at('error', 'code'), $algorithm);
        }
    }

    public function testAnAccessTokenPassesUnderEachOfItsTypes(): void
    {
        $claims = self::$issuer->claims(['scope' => 'read', 'auth_time' => time()]);
        foreach (['JWT', 'at+jwt', 'application/at+JWT'] as $type) {
            $token = SigningKey::named()->sign($claims, ['typ' => $type]);

            self::assertSame('owner', (new Caller($this->trusting(self::$issuer), $token))->call()->text());
        }
    }

    public static function badTokens(): iterable
    {
        $changes = [
            'expired this second' => ['exp' => time()],
            'no expiry' => ['exp' => null],
            'an expiry as text' => ['exp' => '99999999999'],
            'not valid yet' => ['nbf' => time() + 86_400],
            'no audience' => ['aud' => null],
            'an empty list of audiences' => ['aud' => []],
            'an audience that only starts right' => ['aud' => Issuer::RESOURCE . '/other'],
            'no issuer' => ['iss' => null],
            'bound to a key' => ['cnf' => ['jkt' => 'a thumbprint']],
            'no subject' => ['sub' => null],
            'an ID token' => ['nonce' => 'n-0S6', 'auth_time' => time()],
            'an ID token with the hash of its access token' => ['at_hash' => 'MTIz'],
            'an ID token of Cognito' => ['token_use' => 'id'],
            'a refresh token of Keycloak' => ['typ' => 'Refresh'],
            'a logout token with no type' => ['events' => ['http://schemas.openid.net/event/backchannel-logout' => []]],
            'an empty subject' => ['sub' => ''],
        ];
        foreach ($changes as $name => $change) {
            yield $name => [static fn(Issuer $issuer) => $issuer->token($change)];
        }
        $hmac = static fn(string $id, string $key) => static fn(Issuer $issuer) => SigningKey::assemble(
            ['alg' => 'HS256', 'kid' => $id],
            $issuer->claims(),
            static fn(string $signed) => hash_hmac('sha256', $signed, $key, binary: true),
        );
        $stranger = SigningKey::named('stranger');

        yield 'a logout token' => [
            static fn(Issuer $issuer) => SigningKey::named()->sign($issuer->claims(), ['typ' => 'logout+jwt']),
        ];
        yield 'unsigned' => [static fn(Issuer $issuer) => $issuer->unsignedToken()];
        yield 'its signature cut off' => [static fn(Issuer $issuer) => preg_replace('/[^.]+$/', '', $issuer->token())];
        yield 'signed by a stranger' => [
            static fn(Issuer $issuer) => $stranger->sign($issuer->claims(), ['kid' => 'first']),
        ];
        yield 'bringing its own key' => [
            static fn(Issuer $issuer) => $stranger->sign($issuer->claims(), ['jwk' => $stranger->jwk()]),
        ];
        yield 'signed by an encryption key' => [
            static fn(Issuer $issuer) => $issuer->token(key: SigningKey::named('sealing')),
        ];
        yield 'HMAC with the public key' => [$hmac('first', SigningKey::named()->jwk()['n'])];
        yield 'HMAC with a published secret' => [$hmac('shared', 'a published secret')];
        yield 'an unknown critical header' => [
            static fn(Issuer $issuer) => SigningKey::named()->sign($issuer->claims(), [
                'crit' => ['later'],
                'later' => 1,
            ]),
        ];
        yield 'other claims under a good signature' => [
            static fn(Issuer $issuer) => preg_replace('/[^.]+$/', explode('.', $issuer->token())[2], $issuer->token([
                'sub' => 'admin',
            ])),
        ];
        yield 'no JWT' => [static fn() => 'a.b.c'];
    }

    /** @dataProvider badTokens */
    public function testABadTokenIsRefusedEvenAfterAGoodOne(\Closure $mint): void
    {
        $server = $this->trusting(self::$issuer);
        (new Caller($server, self::$issuer->token()))->call()->result();

        $reply = (new Caller($server, $mint(self::$issuer)))->call();

        self::assertRefused(401, $reply);
        self::assertSame('invalid_token', self::challenge($reply)['error']);
    }

    public function testATokenThatPassedIsCheckedAgainByAnotherAudienceAndOnceExpired(): void
    {
        $expiry = time() + 2;
        $token = self::$issuer->token(['exp' => $expiry]);
        $caller = new Caller($this->trusting(self::$issuer), $token);
        $caller->call()->result();

        self::assertRefused(401, (new Caller($this->trusting(self::$issuer, audience: 'other'), $token))->call());
        time_sleep_until($expiry);
        self::assertRefused(401, $caller->call());
    }

    public function testTheAudienceMayBeOneOfSeveralAndReplacesTheResource(): void
    {
        $server = $this->trusting(self::$issuer, audience: 'client-id');

        self::assertSame(
            'owner',
            (new Caller($server, self::$issuer->token(['aud' => ['account', 'client-id']])))->call()->text(),
        );
        self::assertRefused(401, (new Caller($server, self::$issuer->token()))->call());
    }

    /**
     * @testWith [{"scope": "read write"}, ["read", "write"]]
     *           [{"scp": "read write"}, ["read", "write"]]
     *           [{"scp": ["read", "write"]}, ["read", "write"]]
     *           [{"scope": "", "realm_access": {"roles": ["admin"]}}, []]
     */
    public function testThePrincipalIsMadeOfTheClaims(array $changes, array $scopes): void
    {
        $claims = self::$issuer->claims($changes);
        $server = $this->serve(
            static fn(array $arguments, CallContext $context) => $context->principal,
            oauth: new OAuth(...self::$issuer->settings()),
        )->server;

        self::assertEquals(
            ['id' => 'owner', 'scopes' => $scopes, 'user' => null, 'claims' => $claims],
            Json::decode((new Caller($server, SigningKey::named()->sign($claims)))->call()->text()),
        );
    }

    public function testABroadScopeIncludesThoseThatItImpliesOnThatServerAlone(): void
    {
        $implied = ['write' => ['read', 'admin'], 'admin' => ['write'], 'other' => ['secret']];
        $token = self::$issuer->token(['scope' => 'admin']);
        $call = fn(array $scopes, array $implied) => (new Caller(
            $this->trusting(self::$issuer, scopes: $scopes, impliedScopes: $implied),
            $token,
        ))->call();

        self::assertSame('owner', $call(['read'], $implied)->text());
        self::assertRefused(403, $call(['secret'], $implied));
        self::assertRefused(403, $call(['read'], []));
    }

    public function testImpliedScopesOfAnotherShapeAreRefused(): void
    {
        $this->expectExceptionMessage('impliedScopes must map a scope to a list of scopes');

        new OAuth(...self::$issuer->settings(), impliedScopes: ['admin' => 'read']);
    }
}
