<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Exception\InvalidRequestException;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Serialized;

final class CustomMethodTest extends ApiTestCase
{
    private const AUDIT = 'com.example/audit';

    /** @dataProvider mcpRoutes */
    public function testAMethodGetsItsParamsAndReturnsItsResult(Route $route): void
    {
        $server = $this->server()->method('app/echo', static fn(array $params, CallContext $context) => [
            'params' => $params,
            'tag' => $context->meta()['tag'],
        ]);

        $result = (new Client($server, $route))
            ->request('app/echo', ['name' => 'a', 'arguments' => [1], '_meta' => ['tag' => 'x']])
            ->result();

        self::assertSame([['name' => 'a', 'arguments' => [1]], 'x'], [$result['params'], $result['tag']]);
        self::assertSame($route->isStateless() ? 'complete' : null, $result['resultType'] ?? null);
    }

    public function testAResultIsAlwaysAnObject(): void
    {
        $reply = fn(mixed $returned): Reply => (new Client(
            $this->server()->method('app/run', static fn() => $returned),
            Route::HandshakeRaw,
        ))->request('app/run');

        self::assertSame('{}', $reply(null)->jsonAt('result'));
        self::assertSame('{}', $reply([])->jsonAt('result'));
        self::assertSame('{"id":1}', $reply(new Serialized(static fn() => ['id' => 1]))->jsonAt('result'));
        $reply('text')->internalError();
        $reply([1, 2])->internalError();
    }

    public function testAResultsOwnMetaIsMergedWithTheServers(): void
    {
        $reply = (new Client($this->server()->method('app/run', static fn() => [
            '_meta' => ['cost' => 3],
            'resultType' => 'complete',
        ])))->request('app/run');

        self::assertEqualsCanonicalizing(
            ['cost', 'io.modelcontextprotocol/serverInfo'],
            array_keys($reply->result()['_meta']),
        );
        self::assertSame([1, 1], [substr_count($reply->body, '"_meta"'), substr_count($reply->body, '"resultType"')]);
    }

    /** @dataProvider mcpRoutes */
    public function testParamsAreCheckedAgainstTheirSchema(Route $route): void
    {
        $client = new Client($this->server()->method('app/greet', static fn(array $params) => $params, [
            ...self::NAME_FORM,
            'additionalProperties' => false,
        ]), $route);

        self::assertSame('Ada', $client->request('app/greet', ['name' => 'Ada'])->result()['name']);
        self::assertMentions($client->request('app/greet')->error(-32602), 'name');
    }

    public function testErrorsAreMappedAsForPrompts(): void
    {
        $client = new Client(
            $this
                ->server()
                ->method('app/invalid', static fn() => throw new InvalidRequestException('Bad'))
                ->method('app/custom', static fn() => throw new RoxyException('Busy', 1001))
                ->method('app/broken', static fn() => throw new \Exception('hunter2')),
        );

        self::assertSame('Bad', $client->request('app/invalid')->error(-32602));
        self::assertSame('Busy', $client->request('app/custom')->error(1001));
        self::assertStringNotContainsString('hunter2', $client->request('app/broken')->internalError());
    }

    /** @dataProvider mcpRoutes */
    public function testANotificationRunsItsHandlerAndIsNeverAnswered(Route $route): void
    {
        $server = $this->server()->method(
            'notifications/app/seen',
            static fn(array $params) => throw new \Exception("saw {$params['what']}"),
        );

        self::assertSame('', (new Client($server, $route))->notify('notifications/app/seen', ['what' => 'it'])->body);
        self::assertMentions($this->log->text(), 'saw it');
    }

    /** @dataProvider mcpRoutes */
    public function testAStandardMethodCanBeOverridden(Route $route): void
    {
        $client = $this->serve(static fn() => 'standard', $route);
        $client->server->method('tools/call', static fn(array $params) => [
            'content' => [['type' => 'text', 'text' => "override of {$params['name']}"]],
        ])->method('tools/list', static fn() => ['tools' => []]);

        self::assertSame('override of tool', $client->callTool()->text());
        self::assertSame([], $client->list('tools'));
        self::assertSame('standard', $client->getPrompt('prompt')->text());
    }

    public function testAnOverrideIsBypassedByNeitherHeadersNorTheEnvelope(): void
    {
        $client = $this->serveSchema([], Route::Http);
        $client->server->method('tools/call', static fn() => throw new RoxyException('Closed', 423));
        $client->headers = ['Mcp-Name' => 'other'];

        $client->callTool()->error(-32020);
        (new Client($client->server, Route::EnvelopeRaw))->callTool();

        self::assertSame([], $this->received);
    }

    public static function mistakes(): array
    {
        return [
            'initialize' => [static fn(Server $server) => $server->method('initialize', 'strlen'), 'initialize'],
            'listen' => [
                static fn(Server $server) => $server->method('subscriptions/listen', 'strlen'),
                'subscriptions/listen',
            ],
            'cancellation' => [
                static fn(Server $server) => $server->method('notifications/cancelled', 'strlen'),
                'notifications/cancelled',
            ],
            'no name' => [static fn(Server $server) => $server->method('', 'strlen'), 'name'],
            'a duplicate' => [
                static fn(Server $server) => $server->method('app/run', 'strlen')->method('app/run', 'strlen'),
                'app/run',
            ],
            'an undeclared extension' => [
                static fn(Server $server) => $server->method('app/run', 'strlen', extension: self::AUDIT),
                self::AUDIT,
            ],
            'an extension with no vendor' => [static fn(Server $server) => $server->extension('audit'), 'prefix'],
        ];
    }

    /** @dataProvider mistakes */
    public function testAMistakeFailsAtRegistration(\Closure $mistake, string $word): void
    {
        self::assertThrows(\InvalidArgumentException::class, fn() => $mistake($this->server()), $word);
    }

    public static function routesThatKnowCapabilities(): iterable
    {
        return Route::cross([Route::Raw, Route::Http, Route::HandshakeHttp]);
    }

    /** @dataProvider routesThatKnowCapabilities */
    public function testAnExtensionIsAdvertisedAndGatesItsMethods(Route $route): void
    {
        $server = $this
            ->server()
            ->extension(self::AUDIT)
            ->extension('com.example/export', ['formats' => ['csv']])
            ->method('audit/log', static fn() => ['entries' => 3], extension: self::AUDIT);
        $needed = '{"extensions":{"com.example/audit":{}}}';
        $without = new Client($server, $route);

        self::assertSameJson('{"com.example/audit":{},"com.example/export":{"formats":["csv"]}}', $without->greet()->jsonAt(
            'result',
            'capabilities',
            'extensions',
        ));
        self::assertSame(
            3,
            (new Client($server, $route, $needed))
                ->request('audit/log')
                ->result()['entries'],
        );
        $refused = $without->request('audit/log');
        $refused->error(-32021);
        self::assertSameJson($needed, $refused->jsonAt('error', 'data', 'requiredCapabilities'));
    }
}
