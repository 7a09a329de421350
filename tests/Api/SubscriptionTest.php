<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\HttpResponse;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\EventStream;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\WireSchema;

/** Changes are announced by one server object and heard on the stream of another, as between processes. */
final class SubscriptionTest extends ApiTestCase
{
    private const EVERYTHING = [
        'toolsListChanged' => true,
        'promptsListChanged' => true,
        'resourcesListChanged' => true,
    ];

    private const LAST = 'app://last';

    public static function changes(): iterable
    {
        $run = static fn() => null;

        return Route::cross([Route::Http, Route::HandshakeHttp], [
            'announced tools' => [static fn(Server $server) => $server->notifyToolsChanged(), ['tools/list_changed']],
            'announced prompts' => [
                static fn(Server $server) => $server->notifyPromptsChanged(),
                ['prompts/list_changed'],
            ],
            'announced resources' => [
                static fn(Server $server) => $server->notifyResourcesChanged(),
                ['resources/list_changed'],
            ],
            'a subscribed resource' => [
                static fn(Server $server) => $server->notifyResourceUpdated('app://resource'),
                ['resources/updated'],
            ],
            'another resource' => [static fn(Server $server) => $server->notifyResourceUpdated('app://other'), []],
            'registration before serving' => [static fn(Server $server) => $server->tool('new', 'New', [], $run), []],
            'an added tool' => [
                static fn(Server $server) => self::serving($server)->tool('new', 'New', [], $run),
                ['tools/list_changed'],
            ],
            'an added template' => [
                static fn(Server $server) => self::serving($server)->resourceTemplate('a:{b}', 'b', $run),
                ['resources/list_changed'],
            ],
            'a removed prompt' => [
                static fn(Server $server) => self::serving($server)->removePrompt('prompt'),
                ['prompts/list_changed'],
            ],
            'removing nothing' => [static fn(Server $server) => self::serving($server)->removeTool('missing'), []],
        ]);
    }

    /** @dataProvider changes */
    public function testAChangeReachesListeners(Route $route, \Closure $change, array $expected): void
    {
        self::assertSame($expected, $this->hear($this->subscriber($route), fn() => $change($this->subscriber(
            $route,
        )->server)));
    }

    public function testListeningIsAcknowledgedAndFiltered(): void
    {
        $client = $this->subscriber(Route::Http);
        $client->onEvent = static function (array $event) use ($client): bool {
            $client->server->notifyToolsChanged();
            $client->server->notifyPromptsChanged();

            return $event['method'] === 'notifications/subscriptions/acknowledged';
        };

        $reply = $client->request('subscriptions/listen', ['notifications' => [
            'promptsListChanged' => true,
            'toolsListChanged' => false,
        ]]);

        $meta = ['_meta' => ['io.modelcontextprotocol/subscriptionId' => 1]];
        self::assertCount(2, $reply->events);
        self::assertSameJson(
            [[...$meta, 'notifications' => ['promptsListChanged' => true]]],
            $reply->notifications('notifications/subscriptions/acknowledged'),
        );
        self::assertSame([$meta], $reply->notifications('notifications/prompts/list_changed'));
    }

    public function testChangesFromBeforeTheStreamOrOfAnotherServerAreNotHeard(): void
    {
        $client = $this->subscriber(Route::Http);
        $client->server->notifyToolsChanged();

        self::assertSame(
            [],
            $this->hear($client, $this->server(name: 'other', subscriptions: true)->notifyPromptsChanged(...)),
        );
    }

    public function testUnsubscribingTakesEffectOnAnOpenStream(): void
    {
        $client = $this->subscriber(Route::HandshakeHttp);

        self::assertSame(
            [],
            $this->hear($client, static function () use ($client): void {
                $client->request('resources/unsubscribe', ['uri' => 'app://resource'])->result();
                (new Client($client->server, Route::HandshakeHttp))
                    ->request('resources/subscribe', ['uri' => 'app://resource'])
                    ->result();
                $client->server->notifyResourceUpdated('app://resource');
            }),
        );
    }

    public function testPastTheCapAStreamIsRefusedAtOnce(): void
    {
        $client = $this->subscriber(Route::Http, maxStreams: 1);

        $this->hear($client, function (): void {
            $refused = $this->subscriber(Route::Http, maxStreams: 1)->request('subscriptions/listen', [
                'notifications' => self::EVERYTHING,
            ]);
            self::assertMentions($refused->at('error', 'message'), 'maxStreams');
        });

        self::assertSame(['tools/list_changed'], $this->hear($client, $client->server->notifyToolsChanged(...)));
    }

    public function testListeningNeedsTheOptionAStreamAndAFilter(): void
    {
        $params = ['notifications' => self::EVERYTHING];

        $this->serveSchema([], Route::Http)->request('subscriptions/listen', $params)->error(-32601);
        $this
            ->serveSchema([], Route::HandshakeHttp)
            ->request('resources/subscribe', ['uri' => 'app://a'])
            ->error(-32601);
        $this->subscriber(Route::Raw)->request('subscriptions/listen', $params)->error(-32601);
        $this->subscriber(Route::Http)->request('subscriptions/listen', ['notifications' => 'all'])->error(-32602);
    }

    private static function serving(Server $server): Server
    {
        (new Client($server))->greet();

        return $server;
    }

    private function subscriber(Route $route, mixed ...$options): Client
    {
        return $this->serve(static fn() => 'ok', $route, ...$options, subscriptions: true);
    }

    /**
     * Opens a stream and makes a change. A last announcement marks the end, so that nothing is waited for.
     *
     * @return list<string> The notifications that came before the mark.
     */
    private function hear(Client $client, \Closure $change): array
    {
        $response = self::open($client, ['app://resource', self::LAST]);
        $stream = new EventStream(static fn(array $event): bool => ($event['params']['uri'] ?? null) !== self::LAST);
        $changed = false;
        $response->writeBody(static function (string $piece) use ($client, $change, $stream, &$changed): bool {
            if (!$changed) {
                $changed = true;
                $change();
                $client->server->notifyResourceUpdated(self::LAST);
            }

            return $stream->receive($piece);
        });

        foreach ($stream->events as $event) {
            WireSchema::shared()?->assertValid($client->route->revision(), 'subscriptions/listen', $event);
        }
        self::assertStringContainsString(self::LAST, (string) array_pop($stream->events));
        $methods = str_replace(
            'notifications/',
            '',
            array_column(array_map(Json::decode(...), $stream->events), 'method'),
        );

        return array_values(array_diff($methods, ['subscriptions/acknowledged']));
    }

    /** @param list<string> $uris */
    private static function open(Client $client, array $uris): HttpResponse
    {
        if ($client->route->isStateless()) {
            $params = $client->withMeta(['notifications' => [...self::EVERYTHING, 'resourceSubscriptions' => $uris]]);

            return $client->server->handleHttp(Http::post(
                Json::message('subscriptions/listen', $params),
                $client->headersFor('subscriptions/listen'),
            ));
        }
        foreach ($uris as $uri) {
            $client->request('resources/subscribe', ['uri' => $uri])->result();
        }

        return $client->server->handleHttp(Http::request('GET', $client->headersFor()));
    }
}
