<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Access\SigningKey;

final class IssuerKeysTest extends AccessTestCase
{
    /**
     * @testWith ["", "/.well-known/oauth-authorization-server"]
     *           ["", "/.well-known/openid-configuration"]
     *           ["/", "/.well-known/openid-configuration"]
     *           ["/realms/shop", "/.well-known/oauth-authorization-server/realms/shop"]
     *           ["/realms/shop", "/.well-known/openid-configuration/realms/shop"]
     *           ["/tenant/v2.0", "/tenant/v2.0/.well-known/openid-configuration"]
     */
    public function testTheyAreFoundByEitherKindOfDiscovery(string $path, string $metadataPath): void
    {
        $issuer = new Issuer($path, $metadataPath);

        self::assertSame('owner', (new Caller($this->trusting($issuer), $issuer->token()))->call()->text());
        self::assertStringStartsWith(Issuer::METADATA, $issuer->requests()[0]);
    }

    public function testAGivenAddressNeedsNoDiscovery(): void
    {
        $issuer = new Issuer();

        (new Caller($this->trusting($issuer, jwksUri: $issuer->keysUrl), $issuer->token()))->call()->result();

        self::assertSame([Issuer::KEYS], $issuer->requests());
    }

    public static function faults(): iterable
    {
        yield 'down' => [static fn(Issuer $issuer) => $issuer->stop()];
        yield 'no metadata' => [static fn(Issuer $issuer) => $issuer->serve(Issuer::METADATA, null)];
        yield 'the metadata of another' => [
            static fn(Issuer $issuer) => $issuer->serve(Issuer::METADATA, [
                'issuer' => "{$issuer->url}/other",
                'jwks_uri' => $issuer->keysUrl,
            ]),
        ];
        yield 'no keys' => [static fn(Issuer $issuer) => $issuer->serve(Issuer::KEYS, null)];
        yield 'no key set' => [static fn(Issuer $issuer) => $issuer->serve(Issuer::KEYS, 'Under maintenance')];
    }

    /** @dataProvider faults */
    public function testWithoutThemNobodyIsAdmittedAndTheIssuerIsNotHammered(\Closure $break): void
    {
        $issuer = new Issuer();
        $break($issuer);
        $call = fn() => (new Caller($this->trusting($issuer), $issuer->token()))->call();

        $first = $call();
        $requests = $issuer->requests();

        self::assertSame([503, -32603], [$first->http->status, $first->at('error', 'code')]);
        self::assertSame(503, $call()->http->status);
        self::assertSame($requests, $issuer->requests());
        self::assertMentions($this->log->text(), $issuer->url);
    }

    public function testKnownKeysOutliveTheIssuer(): void
    {
        $issuer = new Issuer();
        (new Caller($this->trusting($issuer), $issuer->token()))->call()->result();

        $issuer->stop();

        self::assertSame(
            'guest',
            (new Caller($this->trusting($issuer), $issuer->token(['sub' => 'guest'])))->call()->text(),
        );
    }

    public function testATokenCannotSayWhereToFetchThemFrom(): void
    {
        [$trusted, $stranger] = [new Issuer(), new Issuer()];
        $stranger->publish($key = SigningKey::named('stranger'));
        $server = $this->trusting($trusted);

        foreach ([
            $stranger->token(key: $key),
            $key->sign($trusted->claims(), ['jku' => $stranger->keysUrl]),
        ] as $token) {
            self::assertRefused(401, (new Caller($server, $token))->call());
        }
        self::assertSame([], $stranger->requests());
    }
}
