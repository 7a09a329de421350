<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\OAuth;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Json;

/** What an OAuth client is told: the metadata, and the challenges that lead to it. */
final class ProtectedResourceTest extends AccessTestCase
{
    private const WELL_KNOWN = '/.well-known/oauth-protected-resource';

    private const METADATA_URL = 'https://mcp.example.test' . self::WELL_KNOWN . '/mcp';

    /**
     * @testWith ["", ""]
     *           ["/mcp", "api://shop/"]
     */
    public function testAnyBrowserMayReadTheMetadata(string $suffix, string $prefix): void
    {
        $issuer = new Issuer();
        $server = $this->trusting($issuer, scopes: ['mcp'], scopePrefix: $prefix);

        $response = $server->handleHttp(
            new HttpRequest('GET', ['Origin' => 'https://app.example'], path: self::WELL_KNOWN . $suffix),
        );

        self::assertSame([200, 'application/json', '*'], [
            $response->status,
            $response->headers['content-type'],
            $response->headers['access-control-allow-origin'],
        ]);
        $metadata = Json::decode($response->body);
        self::assertSame([Issuer::RESOURCE, [$issuer->url], ["{$prefix}mcp"]], [
            $metadata['resource'],
            $metadata['authorization_servers'],
            $metadata['scopes_supported'],
        ]);
        self::assertSame([], $issuer->requests());
    }

    public function testTheMetadatasPathPassesAPreflightAndLetsNoCallThrough(): void
    {
        $server = $this->trusting(new Issuer());
        $asking = [
            'Origin' => 'https://app.example',
            'Access-Control-Request-Method' => 'GET',
            'Access-Control-Request-Headers' => 'mcp-protocol-version',
        ];

        $preflight = $server->handleHttp(new HttpRequest('OPTIONS', $asking, path: self::WELL_KNOWN));
        $post = $server->handleHttp(
            new HttpRequest(
                'POST',
                ['Content-Type' => 'application/json'],
                Json::message('tools/list'),
                self::WELL_KNOWN,
            ),
        );

        self::assertSame([204, '*'], [$preflight->status, $preflight->headers['access-control-allow-origin'] ?? null]);
        self::assertMatchesRegularExpression(
            '/\*|mcp-protocol-version/i',
            $preflight->headers['access-control-allow-headers'],
        );
        self::assertContains($post->status, [401, 405]);
    }

    /**
     * @testWith [""]
     *           ["api://shop/"]
     */
    public function testEachChallengeNamesTheMetadataAndAllTheScopesNeeded(string $prefix): void
    {
        $issuer = new Issuer();
        $server = $this->trusting($issuer, scopes: ['mcp'], scopePrefix: $prefix)->tool(
            'admin',
            'Guarded',
            self::ANY_OBJECT,
            static fn() => 'ok',
            scopes: ['admin'],
        );
        $basic = ['resource_metadata' => self::METADATA_URL, 'scope' => "{$prefix}mcp"];
        $bearing = static fn(string $scope): Caller => new Caller($server, $issuer->token(['scope' => $scope]));

        self::assertSame($basic, self::challenge((new Caller($server))->call()));
        self::assertSame(
            ['error' => 'invalid_token', ...$basic],
            self::challenge((new Caller($server, 'wrong'))->call()),
        );
        self::assertRefused(403, $bearing('admin')->request('tools/list'));
        self::assertSame(['error' => 'insufficient_scope', ...$basic], self::challenge($bearing('admin')->call()));
        self::assertSame(
            ['error' => 'insufficient_scope', ...$basic, 'scope' => "{$prefix}mcp {$prefix}admin"],
            self::challenge($bearing('mcp')->call('admin')),
        );
        self::assertSame('ok', $bearing('mcp admin')->call('admin')->text());
    }

    /**
     * @testWith [{"issuer": "http://issuer.example.test"}, "https"]
     *           [{"issuer": "http://127.0.0.1.example.test"}, "https"]
     *           [{"issuer": "issuer.example.test"}, "issuer"]
     *           [{"jwksUri": "http://issuer.example.test/keys"}, "https"]
     *           [{"resource": "/mcp"}, "resource"]
     *           [{"algorithms": ["HS256"]}, "asymmetric"]
     *           [{"algorithms": ["none"]}, "asymmetric"]
     *           [{"algorithms": []}, "algorithm"]
     */
    public function testUnsafeSettingsAreRefusedAtConstruction(array $settings, string $word): void
    {
        $settings += ['issuer' => 'https://issuer.example.test', 'resource' => Issuer::RESOURCE];

        self::assertThrows(\InvalidArgumentException::class, static fn() => new OAuth(...$settings), $word);
    }
}
