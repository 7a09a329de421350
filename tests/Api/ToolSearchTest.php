<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Provider\ToolProvider;
use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\TestData;
use Petstack\Roxy\Tool;

final class ToolSearchTest extends ApiTestCase
{
    private const TOKEN = 'ada-0123456789abcdef';

    /** @dataProvider routes */
    public function testAClientSeesTwoToolsAndReachesTheRestThroughThem(Route $route): void
    {
        $client = new Client($this->shop(), $route);
        $ordinary = new Client($this->shop(toolSearch: false), $route);

        self::assertSame(['search_tools', 'call_tool'], array_column($client->list('tools'), 'name'));
        self::assertSame([$ordinary->list('tools')[1]], self::search($client, 'refunding orders', limit: 1));
        foreach ([['value' => 7], ['value' => '7'], '{"value":7}'] as $arguments) {
            self::assertSame(
                '7',
                $client->callTool('call_tool', ['name' => 'refund_order', 'arguments' => $arguments])->text(),
            );
        }
        self::assertSame('7', $client->callTool('refund_order', ['value' => 7])->text());
    }

    /** @dataProvider dialects */
    public function testAModelIsToldOfItsMistakes(Route $route): void
    {
        $client = new Client($this->shop(), $route);
        foreach ([
            'expected integer' => ['name' => 'refund_order', 'arguments' => ['value' => 'x']],
            'must be an object' => ['name' => 'refund_order', 'arguments' => 7],
            'Unknown tool: refund' => ['name' => 'refund'],
            'value' => ['name' => 'refund_order', 'value' => 7],
            'name' => [],
            'tool' => ['name' => 'call_tool', 'arguments' => ['name' => 'refund_order']],
        ] as $words => $arguments) {
            self::assertMentions($client->callTool('call_tool', $arguments)->toolError(), $words);
        }
        self::assertMentions($client->callTool('search_tools')->toolError(), 'query');
        self::assertMentions($client->callTool('search_tools', ['query' => 'a', 'limit' => 51])->toolError(), 'limit');
        self::assertSame([], self::search($client, 'weather'));
    }

    public function testRulesLimitsAndTheAuditApplyToTheToolThatIsReached(): void
    {
        $server = $this
            ->shop(tokens: [self::TOKEN => new Principal('ada')], audit: true)
            ->tool('order_scoped', '', self::ANY_OBJECT, self::fail(...), scopes: ['admin'])
            ->tool('order_guarded', '', self::ANY_OBJECT, self::fail(...), authorize: static fn(): bool => false)
            ->tool('order_of_app', '', self::ANY_OBJECT, self::fail(...), visibility: ['app'])
            ->tool('once', '', self::ANY_OBJECT, static fn(): string => 'once', rateLimit: new RateLimit(1));
        $client = new Client($server, Route::Http, '{"extensions":{"io.modelcontextprotocol/ui":{}}}');
        $client->headers = ['Authorization' => 'Bearer ' . self::TOKEN];

        self::assertEqualsCanonicalizing(
            ['find_order', 'refund_order'],
            array_column(self::search($client, 'order', limit: 2), 'name'),
        );
        $client->callTool('call_tool', ['name' => 'order_scoped'])->error(403);
        $client->callTool('call_tool', ['name' => 'order_guarded'])->error(403);
        $client->callTool('call_tool', ['name' => 'order_of_app'])->toolError();
        $client->callTool('once')->text();
        $client->callTool('call_tool', ['name' => 'once'])->error(429);
        self::assertSame(
            ['search_tools', 'order_scoped', 'order_guarded', 'order_of_app', 'once', 'once'],
            array_column(array_column($this->log->records, 'context'), 'name'),
        );
    }

    public function testTheAuditHasArgumentsThatCameAsText(): void
    {
        $client = new Client($this->shop(audit: true));
        $client->callTool('call_tool', ['name' => 'refund_order', 'arguments' => '{"value":7}']);

        self::assertSame(['value' => 7], $this->log->records[0]['context']['arguments']);
    }

    /** @dataProvider revisions */
    public function testADeveloperCanListAllThatTheyMayUseAndIsToldOfAMisspeltName(Route $route): void
    {
        $server = $this->shop(toolSearch: ['find_ordr'])->tool(
            'of_app',
            '',
            self::ANY_OBJECT,
            self::fail(...),
            visibility: ['app'],
        )->tool('guarded', '', self::ANY_OBJECT, self::fail(...), scopes: ['admin']);
        $client = new Client($server, $route);
        $all = $client->request('tools/list', ['_meta' => ['roxy/unabridged' => true]])->result()['tools'];

        self::assertSame(['find_order', 'refund_order', 'of_app'], array_column($all, 'name'));
        self::assertCount(2, $client->list('tools'));
        self::assertMentions($this->log->text(), 'toolSearch names "find_ordr"');
    }

    public function testSearchingCountsAgainstTheServersLimit(): void
    {
        $client = new Client($this->shop(rateLimit: new RateLimit(1)));

        self::assertNotSame([], self::search($client, 'order'));
        $client->callTool('search_tools', ['query' => 'order'])->error(429);
    }

    public function testARelayedCallCanAskAndNeedsNoHeaderThatItsClientCannotKnow(): void
    {
        $greet = static fn(array $arguments, CallContext $context): Result => $context->answer('who') === null
            ? Result::elicit('Who?', self::NAME_FORM, key: 'who')
            : Result::text("Hello, {$context->answer('who')['name']}");
        $schema = self::holding(['type' => 'string', 'x-mcp-header' => 'Region']);
        $client = new Client($this->shop()->tool('greet', '', $schema, $greet), Route::Http);
        $call = ['name' => 'greet', 'arguments' => ['value' => 'north']];

        self::assertSame('Hello, Ada', $client->callTool('call_tool', $call, [
            'requestState' => $client->callTool('call_tool', $call)->result()['requestState'],
            'inputResponses' => ['who' => ['action' => 'accept', 'content' => ['name' => 'Ada']]],
        ])->text());
        $client->headers = ['Mcp-Param-Region' => 'south'];
        $client->callTool('call_tool', $call)->error(-32020);
    }

    public function testNamedToolsAndThoseWithAViewStayListedAndProvidedOnesAreFound(): void
    {
        $provider = new class implements ToolProvider {
            public function listTools(int $offset, ?int $limit, CallContext $context): iterable
            {
                return array_slice([$this->findTool('archive_invoice', $context)], $offset, $limit);
            }

            public function findTool(string $name, CallContext $context): ?Tool
            {
                return (
                    $name === 'archive_invoice'
                        ? new Tool($name, '', ['type' => 'object'], static fn(): string => 'archived')
                        : null
                );
            }
        };
        $server = $this->shop(toolSearch: ['refund_order'], pageSize: 1)->addProvider($provider);
        $client = new Client($server->tool('show', '', self::ANY_OBJECT, self::fail(...), view: 'ui://orders'));

        self::assertSame(
            ['search_tools', 'call_tool', 'refund_order', 'show'],
            array_column($client->list('tools'), 'name'),
        );
        self::assertSame(['archive_invoice'], array_column(self::search($client, 'invoices'), 'name'));
        self::assertSame('archived', $client->callTool('call_tool', ['name' => 'archive_invoice'])->text());
    }

    public function testARegisteredToolReplacesOursAndWithoutTheOptionThereAreNone(): void
    {
        $client = new Client($this->shop()->tool('search_tools', '', self::ANY_OBJECT, static fn(): string => 'mine'));

        self::assertSame(['call_tool', 'search_tools'], array_column($client->list('tools'), 'name'));
        self::assertSame('mine', $client->callTool('search_tools')->text());
        (new Client($this->shop(toolSearch: false)))
            ->callTool('call_tool', ['name' => 'find_order'])
            ->error(-32602);
        self::assertThrows(\InvalidArgumentException::class, static fn() => new Server(toolSearch: [7]), 'toolSearch');
    }

    public function testEveryToolOfARealCatalogIsFoundByItsWordsAndByItsTitle(): void
    {
        $server = $this->server(toolSearch: true);
        $catalog = TestData::json('github-tools/catalog.json');
        foreach ($catalog as $tool) {
            $server->tool(
                $tool['name'],
                $tool['description'],
                self::ANY_OBJECT,
                self::fail(...),
                annotations: $tool['annotations'] ?? null,
            );
        }
        $found = static fn(string $query): array => array_column(self::search(new Client($server), $query), 'name');

        foreach ($catalog as $tool) {
            self::assertSame($tool['name'], $found($tool['name'])[0]);
            self::assertContains($tool['name'], $found(strtr($tool['name'], '_', ' ')));
            self::assertContains($tool['name'], $found($tool['annotations']['title'] ?? $tool['description']));
        }
    }

    private function shop(mixed ...$options): Server
    {
        $value = static fn(array $arguments): string => var_export($arguments['value'], true);

        return $this
            ->server(...$options + ['toolSearch' => true])
            ->tool('find_order', 'Finds an order.', self::ANY_OBJECT, self::fail(...))
            ->tool('refund_order', 'Pays an order back.', self::holding(['type' => 'integer']), $value);
    }

    private static function search(Client $client, string $query, ?int $limit = null): array
    {
        return Json::decode($client->callTool('search_tools', ['query' => $query, 'limit' => $limit])->text())['tools'];
    }
}
