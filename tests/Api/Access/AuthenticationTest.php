<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\OAuth;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

final class AuthenticationTest extends AccessTestCase
{
    /**
     * @testWith ["Bearer %s", "owner"]
     *           ["bearer %s", "owner"]
     *           ["Bearer   %s", "owner"]
     *           ["Bearer %sx", 401]
     *           ["Bearer %.20s", 401]
     *           ["Basic %s", 401]
     *           ["%s", 401]
     *           ["Bearer ", 401]
     */
    public function testAStaticTokenMustBeExactAndBorneAsABearer(string $format, string|int $expected): void
    {
        $caller = new Caller($this->whoAmI(tokens: [self::TOKEN => new Principal('owner')]));

        $reply = $caller->request('tools/call', ['name' => 'tool'], ['Authorization' => sprintf($format, self::TOKEN)]);

        self::assertSame($expected, $reply->at('error', 'code') ?? $reply->text());
    }

    public function testTheChallengeSaysWhetherATokenWasSent(): void
    {
        $server = $this->whoAmI(tokens: [self::TOKEN => new Principal('owner')]);

        self::assertSame([], self::challenge((new Caller($server))->call()));
        self::assertSame(['error' => 'invalid_token'], self::challenge((new Caller($server, 'wrong'))->call()));
    }

    public function testATokenThatPhpTakesForAnIntegerKeyWorks(): void
    {
        $server = $this->whoAmI(tokens: ['1234567890123456' => new Principal('owner')]);

        self::assertSame('owner', (new Caller($server, '1234567890123456'))->call()->text());
    }

    public function testBadTokensAreRefusedAtConstructionWithoutBeingQuoted(): void
    {
        $short = self::assertThrows(
            \InvalidArgumentException::class,
            fn() => $this->server(tokens: ['fifteen-bytes-x' => new Principal('owner')]),
            '16',
        );
        self::assertStringNotContainsString('fifteen', $short->getMessage());

        $this->expectExceptionMessageMatches('/^(?!.*' . self::TOKEN . ').*Principal/s');
        $this->server(tokens: [self::TOKEN => 'owner']);
    }

    public function testTheCallbackGetsTheTokenAndTheHeaders(): void
    {
        $server = $this->whoAmI(
            authenticate: static fn(#[\SensitiveParameter] ?string $token, array $headers): Principal => new Principal(
                ($token ?? 'no token') . ", {$headers['x-api-key']}",
            ),
        );
        $call = ['tools/call', ['name' => 'tool'], ['X-Api-Key' => 'key']];

        self::assertSame(
            'opaque, key',
            (new Caller($server, 'opaque'))
                ->request(...$call)
                ->text(),
        );
        self::assertSame(
            'no token, key',
            (new Caller($server))
                ->request(...$call)
                ->text(),
        );
    }

    public static function brokenCallbacks(): iterable
    {
        yield 'throws' => [static fn() => throw new \LogicException('the directory is down')];
        yield 'returns true' => [static fn() => true];
        yield 'returns an id' => [static fn() => 'owner'];
    }

    /** @dataProvider brokenCallbacks */
    public function testABrokenCallbackAdmitsNobodyAndIsLogged(\Closure $callback): void
    {
        $reply = (new Caller($this->whoAmI(authenticate: $callback), self::TOKEN))->call();

        self::assertStringNotContainsString('directory', $reply->internalError());
        self::assertCount(1, $this->log->records);
    }

    public function testSourcesAreTriedInOrder(): void
    {
        $issuer = new Issuer();
        $listedJwt = $issuer->token(['sub' => 'shadowed']);
        $server = $this->whoAmI(
            tokens: [$listedJwt => new Principal('tokens')],
            oauth: new OAuth(...$issuer->settings()),
            authenticate: static fn(): Principal => new Principal('callback'),
        );
        $given = (new Caller($server, new Principal('given')))->request(
            'tools/call',
            ['name' => 'tool'],
            ['Authorization' => "Bearer {$listedJwt}"],
        );

        self::assertSame('given', $given->text());
        self::assertSame('tokens', (new Caller($server, $listedJwt))->call()->text());
        self::assertSame('oauth', (new Caller($server, $issuer->token(['sub' => 'oauth'])))->call()->text());
        self::assertSame('callback', (new Caller($server, 'opaque'))->call()->text());
    }

    public static function sources(): iterable
    {
        return Route::cross([...self::DIALECTS, Route::Http, Route::HandshakeRaw, Route::EnvelopeRaw], [
            'tokens' => [static fn() => ['tokens' => [self::TOKEN => new Principal('owner')]]],
            'no tokens at all' => [static fn() => ['tokens' => []]],
            'authenticate' => [static fn() => ['authenticate' => static fn() => null]],
            'requirePrincipal' => [static fn() => ['requirePrincipal' => true]],
        ]);
    }

    /** @dataProvider sources */
    public function testAnySourceMakesAPrincipalRequiredForEveryRequest(Route $route, \Closure $options): void
    {
        $server = $this->whoAmI(...$options());

        foreach ([
            'tools/list',
            'tools/call',
            ...($route->isEnvelope() ? [] : ['ping', 'server/discover', 'no/such']),
        ] as $method) {
            self::assertRefused(401, (new Caller($server, null, $route))->request($method, ['name' => 'tool']));
        }
        self::assertSame('owner', (new Caller($server, new Principal('owner'), $route))->call()->text());
    }

    public function testHandshakesNotificationsBatchesAndStreamsNeedOneToo(): void
    {
        $server = $this->whoAmI(requirePrincipal: true, subscriptions: true)->method(
            'app/event',
            fn() => $this->received[] = [],
        );
        $anonymous = new Caller($server);
        $event = Json::message('app/event', id: null);

        $handshake = $anonymous->send(Json::message('initialize', ['protocolVersion' => '2025-11-25']));
        self::assertRefused(401, $handshake);
        self::assertArrayNotHasKey('mcp-session-id', $handshake->http->headers);
        self::assertSame(401, $anonymous->send($event)->http->status);
        self::assertSame(401, $anonymous->send('[' . Json::message('app/event') . ']')->http->status);
        self::assertSame(401, $server->handleHttp(Http::request('GET'))->status);
        // An empty reply would tell a controller that the notification was accepted.
        self::assertRefused(401, (new Caller($server, null, Route::Raw))->send($event));
        self::assertSame([], $this->received);
    }

    public function testABrowserMaySendATokenAndReadTheChallenge(): void
    {
        $origin = ['Origin' => 'https://app.example'];
        $server = $this->whoAmI(requirePrincipal: true, allowedOrigins: array_values($origin));

        $preflight = $server->handleHttp(Http::request('OPTIONS', [
            ...$origin,
            'Access-Control-Request-Method' => 'POST',
            'Access-Control-Request-Headers' => 'authorization',
        ]));
        $refusal = (new Caller($server))->request('tools/list', headers: $origin)->http;

        self::assertSame(204, $preflight->status);
        self::assertMentions($preflight->headers['access-control-allow-headers'], 'authorization');
        self::assertMentions($refusal->headers['access-control-expose-headers'], 'www-authenticate', 'retry-after');
    }
}
