<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Attribute\AsResource;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CacheHint;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\View;

/** The MCP Apps extension. */
final class AppTest extends ApiTestCase
{
    private const HOST = '{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}';
    private const VIEW = '{"csp":{"connectDomains":["https://*.example.com"],"frameDomains":["https://maps.example"]},
        "permissions":{"camera":{}},"domain":"shop.example","prefersBorder":false}';

    public static function forms(): iterable
    {
        return Route::cross([Route::Raw, Route::HandshakeHttp, Route::June2025], [
            'closures' => ['app'],
            'attributes' => ['markedApp'],
        ]);
    }

    /** @dataProvider forms */
    public function testAHostGetsTheLinkTheViewAndItsPolicy(Route $route, string $builder): void
    {
        $client = new Client($this->{$builder}(), $route, self::HOST);
        $tools = $client->request('tools/list');
        $view = $client->readResource('ui://orders');

        self::assertSameJson('{"own":1,"ui":{"resourceUri":"ui://orders"},"ui/resourceUri":"ui://orders"}', $tools->jsonAt(
            'result',
            'tools',
            0,
            '_meta',
        ));
        self::assertSameJson('{"ui":{"visibility":["app"]}}', $tools->jsonAt('result', 'tools', 1, '_meta'));
        self::assertSame(['<p>', 'text/html;profile=mcp-app'], [$view->text(), $view->blocks()[0]['mimeType']]);
        self::assertSameJson(self::VIEW, $view->jsonAt('result', 'contents', 0, '_meta', 'ui'));
        self::assertSameJson(self::VIEW, $client->request('resources/list')->jsonAt(
            'result',
            'resources',
            0,
            '_meta',
            'ui',
        ));
    }

    public function testTheExtensionIsAdvertisedByAServerThatHasAView(): void
    {
        $extensions = static fn(Server $server): ?array => (new Client($server))->greet()->at(
            'result',
            'capabilities',
            'extensions',
        );
        $html = static fn(): string => '<p>';

        self::assertSame(
            json_decode(self::HOST, true)['extensions'],
            $extensions($this->server()->resource('ui://a', 'a', $html)),
        );
        self::assertNull($extensions($this->server()->resource('ui://a', 'a', $html, mimeType: 'text/html')));
    }

    /** @dataProvider routes */
    public function testAnAppsOwnToolIsNotListedToAClientKnownToHaveNoApps(Route $route): void
    {
        $client = new Client($this->app(cache: new CacheHint(1000, public: true)), $route);
        $isUnknown = in_array($route, [Route::HandshakeRaw, Route::HandshakeRun], true);

        self::assertSame($isUnknown ? ['show', 'refresh'] : ['show'], array_column($client->list('tools'), 'name'));
        self::assertSame('refreshed', $client->callTool('refresh')->text());
        $forHosts = (new Client($client->server, Route::Raw, self::HOST))->request('tools/list');
        self::assertSame('private', $forHosts->at('result', 'cacheScope'));
    }

    public function testMistakesAreRefusedWhereTheyAreWritten(): void
    {
        $tool = fn(mixed ...$options): Server => $this->server()->tool(
            'a',
            '',
            self::ANY_OBJECT,
            self::fail(...),
            ...$options,
        );
        foreach ([
            'ui://' => static fn() => $tool(view: 'https://example.com'),
            "'model', 'app'" => static fn() => $tool(visibility: ['user']),
            'visibility must' => static fn() => $tool(visibility: []),
            "meta['ui']" => static fn() => $tool(view: 'ui://a', meta: ['ui' => []]),
            'URI of a view' => fn() => $this->server()->resource('app://a', 'a', self::fail(...), view: new View()),
            'connectDomains' => static fn() => new View(connectDomains: [
                "https://a.example; script-src 'unsafe-eval'",
            ]),
            'resourceDomains' => static fn() => new View(resourceDomains: [7]),
            'clipboardWrite' => static fn() => new View(permissions: ['clipboard']),
        ] as $words => $mistake) {
            self::assertThrows(\InvalidArgumentException::class, $mistake, $words);
        }
    }

    private function app(mixed ...$options): Server
    {
        return $this
            ->server(...$options)
            ->tool('show', '', self::ANY_OBJECT, self::fail(...), meta: ['own' => 1], view: 'ui://orders')
            ->tool('refresh', '', self::ANY_OBJECT, static fn(): string => 'refreshed', visibility: ['app'])
            ->resource(
                'ui://orders',
                'orders',
                static fn(): string => '<p>',
                view: new View(
                    connectDomains: ['https://*.example.com'],
                    frameDomains: ['https://maps.example'],
                    permissions: ['camera', 'camera'],
                    domain: 'shop.example',
                    prefersBorder: false,
                ),
            );
    }

    private function markedApp(): Server
    {
        return $this->server()->register(
            #[AsTool('show', meta: ['own' => 1], view: 'ui://orders')] static fn(): string => 'shown',
            #[AsTool('refresh', visibility: ['app'])] static fn(): string => 'refreshed',
            #[AsResource(
                'ui://orders',
                view: new View(
                    ['https://*.example.com'],
                    [],
                    ['https://maps.example'],
                    [],
                    ['camera'],
                    'shop.example',
                    false,
                ),
            )]
            static fn(): string => '<p>',
        );
    }
}
