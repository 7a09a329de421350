<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

/** How a client learns about the server, and how the two eras are told apart. */
final class LifecycleTest extends ApiTestCase
{
    private const VERSION = 'io.modelcontextprotocol/protocolVersion';

    /**
     * @testWith ["2024-11-05", "2024-11-05"]
     *           ["2025-03-26", "2025-03-26"]
     *           ["2025-06-18", "2025-06-18"]
     *           ["2025-11-25", "2025-11-25"]
     *           ["2026-07-28", "2025-11-25"]
     *           ["2099-01-01", "2025-11-25"]
     *           ["1.0", "2025-11-25"]
     */
    public function testInitializeAgreesOnARevision(string $requested, string $agreed): void
    {
        $body = Json::message('initialize', [
            'protocolVersion' => $requested,
            'capabilities' => new \stdClass(),
            'clientInfo' => Client::INFO,
        ]);

        foreach ([Route::HandshakeRaw, Route::HandshakeHttp, Route::HandshakeRun] as $route) {
            self::assertSame($agreed, $route->deliver($this->server(), $body)->result()['protocolVersion']);
        }
    }

    /** @dataProvider mcpRoutes */
    public function testServerInfoAndInstructions(Route $route): void
    {
        $basic = ['name' => 'shop', 'version' => '3.1'];
        $titled = [...$basic, 'title' => 'Shop'];
        $full = [
            ...$titled,
            'description' => 'Sells',
            'websiteUrl' => 'https://example.test',
            'icons' => [['src' => 'https://example.test/i.png']],
        ];

        $result = (new Client($this->server(...$full, instructions: 'Be brief.'), $route))->greet()->result();

        self::assertSame('Be brief.', $result['instructions']);
        self::assertSameJson(
            match (true) {
                $route->since('2025-11-25') => $full,
                $route->since('2025-06-18') => $titled,
                default => $basic,
            },
            $route->isStateless() ? $result['_meta']['io.modelcontextprotocol/serverInfo'] : $result['serverInfo'],
        );
    }

    /** @dataProvider mcpRoutes */
    public function testServerInfoCanBeWithheld(Route $route): void
    {
        $client = $this->serve(
            static fn() => 'ok',
            $route,
            name: 'shop',
            version: '3.1',
            title: 'Shop',
            discloseInfo: false,
        );

        self::assertDoesNotMatchRegularExpression('/shop|3\.1/i', $client->greet()->body . $client->callTool()->body);
    }

    /** @dataProvider mcpRoutes */
    public function testCapabilitiesFollowWhatIsRegistered(Route $route): void
    {
        $run = static fn() => null;
        $client = new Client($this->server(), $route);
        $expected = $route->isHttp() ? ['logging'] : [];
        $assertAdvertises = static function (string ...$added) use ($client, &$expected): void {
            $expected = [...$expected, ...$added];
            self::assertEqualsCanonicalizing($expected, array_keys($client->greet()->result()['capabilities']));
        };

        $assertAdvertises();
        $client->server->tool('tool', 'A tool', [], $run);
        $assertAdvertises('tools');
        $client->server->prompt('prompt', $run);
        $assertAdvertises('prompts');
        $client->server->resourceTemplate('app://{a}', 'a', $run);
        $assertAdvertises('resources');
        $client->server->resourceTemplate('app://b/{b}', 'b', $run, completions: ['b' => ['x']]);
        $assertAdvertises(...$route->since('2025-03-26') ? ['completions'] : []);
    }

    /** @dataProvider mcpRoutes */
    public function testChangesAreAdvertisedOnlyWhereTheyCanBeHeard(Route $route): void
    {
        foreach ([false, true] as $subscriptions) {
            $capabilities = $this
                ->serve(static fn() => null, $route, subscriptions: $subscriptions)
                ->greet()
                ->result()['capabilities'];
            $flags = array_filter([
                ...array_column($capabilities, 'listChanged'),
                ...array_column($capabilities, 'subscribe'),
            ]);

            self::assertCount($subscriptions && $route->isHttp() ? 4 : 0, $flags);
        }
    }

    /** @dataProvider mcpRoutes */
    public function testOnlyStatelessResultsCarryTheirTypeAndServerInfo(Route $route): void
    {
        $client = $this->serve(static fn() => 'ok', $route);
        $expected = $route->isStateless() ? ['complete', ['name' => 'roxy', 'version' => '1.0.0']] : [null, null];

        foreach ([
            ...self::calls(),
            ['tools/list'],
            ['prompts/list'],
            ['resources/list'],
            ['resources/templates/list'],
        ] as $call) {
            $reply = $client->request(...$call);
            self::assertSame($expected, [
                $reply->at('result', 'resultType'),
                $reply->at('result', '_meta', 'io.modelcontextprotocol/serverInfo'),
            ]);
        }
    }

    /** @dataProvider handshakes */
    public function testPing(Route $route): void
    {
        self::assertSame(
            '{}',
            (new Client($this->server(), $route))
                ->request('ping')
                ->jsonAt('result'),
        );
    }

    /**
     * @testWith ["ping"]
     *           ["initialize"]
     *           ["logging/setLevel"]
     *           ["resources/subscribe"]
     *           ["resources/unsubscribe"]
     */
    public function testTheStatelessRevisionLacksTheHandshakesMethods(string $method): void
    {
        (new Client($this->server(subscriptions: true)))
            ->request($method)
            ->error(-32601);
    }

    public function testAnUnsupportedVersionIsAnsweredWithTheSupportedOnes(): void
    {
        $client = new Client($this->server(), Route::Http);
        $supported = $client->greet()->result()['supportedVersions'];
        $client->headers = ['MCP-Protocol-Version' => '2099-01-01'];

        $reply = $client->request('tools/list', ['_meta' => [self::VERSION => '2099-01-01']]);

        $reply->error(-32022);
        self::assertContains(Route::STATELESS, $supported);
        self::assertSameJson(['requested' => '2099-01-01', 'supported' => $supported], $reply->at('error', 'data'));
        self::assertSame(400, $reply->http->status);
    }

    public static function incompleteMeta(): iterable
    {
        $capabilities = 'io.modelcontextprotocol/clientCapabilities';

        return Route::cross([Route::Raw, Route::Http], [
            'no _meta' => ['server/discover', null],
            'no version' => ['server/discover', ['_meta' => [$capabilities => new \stdClass()]]],
            'no capabilities' => ['tools/list', ['_meta' => [self::VERSION => Route::STATELESS]]],
            'capabilities that are text' => [
                'tools/list',
                ['_meta' => [self::VERSION => Route::STATELESS, $capabilities => 'all']],
            ],
        ]);
    }

    /** @dataProvider incompleteMeta */
    public function testAStatelessRequestNeedsItsMeta(Route $route, string $method, ?array $params): void
    {
        $reply = (new Client($this->server(), $route))->send(Json::message($method, $params), $method);

        self::assertMentions($reply->error(-32602), '_meta');
        self::assertSame(400, $reply->http->status ?? 400);
    }

    public function testAStatelessVersionHeaderOutranksInitialize(): void
    {
        $body = Json::message('initialize', [
            'protocolVersion' => '2025-11-25',
            'capabilities' => new \stdClass(),
            'clientInfo' => Client::INFO,
        ]);

        $reply = (new Client($this->server(), Route::Http))->send($body, 'initialize');

        self::assertNotNull($reply->at('error'));
        self::assertArrayNotHasKey('mcp-session-id', $reply->http->headers);
    }
}
