<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Suit;

final class ListingTest extends ApiTestCase
{
    private const ICONS = [['src' => 'https://example.test/icon.png', 'mimeType' => 'image/png', 'sizes' => ['48x48']]];

    private const META = ['com.example/team' => 'sales'];

    public static function schemas(): iterable
    {
        $hole = ['a', 'b', 'c'];
        unset($hole[1]);
        $type = 'string';
        $cases = [
            'nothing' => [[], '{"type":"object"}'],
            'no type' => [['required' => ['a']], '{"type":"object","required":["a"]}'],
            'empty properties' => [
                ['type' => 'object', 'properties' => [], 'required' => []],
                '{"type":"object","properties":{},"required":[]}',
            ],
        ];
        $nested = [
            'an empty schema' => [[], '{}'],
            'maps of schemas' => [
                [
                    'properties' => [],
                    'patternProperties' => [],
                    '$defs' => [],
                    'definitions' => [],
                    'dependentSchemas' => [],
                    'dependentRequired' => [],
                ],
                '{"properties":{},"patternProperties":{},"$defs":{},"definitions":{},"dependentSchemas":{},"dependentRequired":{}}',
            ],
            'single schemas' => [
                [
                    'items' => [],
                    'not' => [],
                    'if' => [],
                    'then' => [],
                    'else' => [],
                    'contains' => [],
                    'additionalProperties' => [],
                    'propertyNames' => [],
                    'unevaluatedItems' => [],
                    'unevaluatedProperties' => [],
                ],
                '{"items":{},"not":{},"if":{},"then":{},"else":{},"contains":{},"additionalProperties":{},"propertyNames":{},"unevaluatedItems":{},"unevaluatedProperties":{}}',
            ],
            'lists of schemas' => [
                ['anyOf' => [[], ['properties' => []]], 'allOf' => [[]], 'oneOf' => [[]], 'prefixItems' => [[]]],
                '{"anyOf":[{},{"properties":{}}],"allOf":[{}],"oneOf":[{}],"prefixItems":[{}]}',
            ],
            'data that looks like a schema' => [
                ['const' => ['properties' => []], 'enum' => [[]], 'examples' => []],
                '{"const":{"properties":[]},"enum":[[]],"examples":[]}',
            ],
            'properties named like keywords' => [
                ['properties' => ['required' => [], 'enum' => [], 'properties' => ['required' => []]]],
                '{"properties":{"required":{},"enum":{},"properties":{"required":[]}}}',
            ],
            'lists in a map' => [['dependentRequired' => ['a' => []]], '{"dependentRequired":{"a":[]}}'],
            'the default of an object' => [['type' => 'object', 'default' => []], '{"type":"object","default":{}}'],
            'the default of a list' => [['type' => 'array', 'default' => []], '{"type":"array","default":[]}'],
            'objects' => [(object) ['properties' => new \stdClass()], '{"properties":{}}'],
            'a list with a hole' => [['required' => $hole, 'enum' => $hole], '{"required":["a","c"],"enum":["a","c"]}'],
            'a reference' => [['type' => &$type], '{"type":"string"}'],
            'enum cases' => [['enum' => Suit::cases()], '{"enum":["hearts"]}'],
        ];
        foreach ($nested as $name => [$schema, $json]) {
            $cases[$name] = [self::holding($schema), Json::encode(self::holding(Json::raw($json)))];
        }

        return Route::cross(Route::DIALECTS, $cases);
    }

    /** @dataProvider schemas */
    public function testASchemaIsPublishedAsItsVocabularyWantsIt(Route $route, array $schema, string $expected): void
    {
        $path = $route->isEnvelope() ? ['tools', 0, 'input_schema'] : ['result', 'tools', 0, 'inputSchema'];

        self::assertSameJson($expected, $this->serveSchema($schema, $route)->request('tools/list')->jsonAt(...$path));
    }

    public function testPropertiesNamedByNumbersStayAnObject(): void
    {
        $reply = $this->serveSchema(['properties' => [['type' => 'string']]])->request('tools/list');

        self::assertSame('{"0":{"type":"string"}}', $reply->jsonAt('result', 'tools', 0, 'inputSchema', 'properties'));
    }

    /** @dataProvider revisions */
    public function testEachRevisionGetsTheFieldsThatItKnows(Route $route): void
    {
        $run = static fn() => null;
        $hints = ['readOnlyHint' => true];
        $audience = ['audience' => ['user'], 'priority' => 0.5];
        $shared = ['title' => 'Title', 'description' => 'About', 'icons' => self::ICONS, 'meta' => self::META];
        $client = new Client($this
            ->server()
            ->tool(
                ...$shared,
                name: 'name',
                inputSchema: [],
                handler: $run,
                outputSchema: self::ANY_OBJECT,
                annotations: $hints,
            )
            ->resource('app://a', 'name', $run, ...$shared, mimeType: 'text/plain', size: 3, annotations: $audience)
            ->resourceTemplate('app://{a}', 'name', $run, ...$shared, mimeType: 'text/plain', annotations: $audience)
            ->prompt('name', $run, ...$shared, arguments: [new PromptArgument('who', 'Who', 'Whom', true)]), $route);
        $since = static fn(string $revision, array $fields): array => $route->since($revision) ? $fields : [];
        $common = [
            'name' => 'name',
            'description' => 'About',
            ...$since('2025-06-18', ['title' => 'Title', '_meta' => self::META]),
            ...$since('2025-11-25', ['icons' => self::ICONS]),
        ];
        $described = [...$common, 'mimeType' => 'text/plain', 'annotations' => $audience];
        $argument = [
            'name' => 'who',
            'description' => 'Whom',
            'required' => true,
            ...$since('2025-06-18', ['title' => 'Who']),
        ];

        self::assertSameJson(
            [[
                ...$common,
                'inputSchema' => self::ANY_OBJECT,
                ...$since('2025-03-26', ['annotations' => $hints]),
                ...$since('2025-06-18', ['outputSchema' => self::ANY_OBJECT]),
            ]],
            $client->list('tools'),
        );
        self::assertSameJson([[...$described, 'uri' => 'app://a', 'size' => 3]], $client->list('resources'));
        self::assertSameJson([[...$described, 'uriTemplate' => 'app://{a}']], $client->list('resourceTemplates'));
        self::assertSameJson([[...$common, 'arguments' => [$argument]]], $client->list('prompts'));
    }

    /** @dataProvider mcpRoutes */
    public function testWhatIsNotSetIsLeftOut(Route $route): void
    {
        $client = $this->serve(static fn() => null, $route);

        self::assertSameJson(
            [['name' => 'tool', 'description' => 'A tool', 'inputSchema' => self::ANY_OBJECT]],
            $client->list('tools'),
        );
        self::assertSameJson([['uri' => 'app://resource', 'name' => 'resource']], $client->list('resources'));
        self::assertSame([], $client->list('resourceTemplates'));
    }

    public function testEmptyAnnotationsAndMetaAreNeverLists(): void
    {
        $server = $this->server()->tool('tool', 'A tool', [], static fn() => null, annotations: [], meta: []);

        self::assertStringNotContainsString('[]', (new Client($server))->request('tools/list')->body);
    }

    /** @dataProvider routes */
    public function testAToolIsServedUnderAnyName(Route $route): void
    {
        $names = ['shop.orders', 'Shop.Orders', 'shop/orders', '404', 'größe "x"'];
        $client = new Client($this->server(), $route);
        foreach ($names as $name) {
            $client->server->tool($name, 'A tool', [], static fn() => $name);
        }

        self::assertSame($names, array_column($client->list('tools'), 'name'));
        self::assertSame($names, array_map(static fn(string $name): string => $client
            ->callTool($name)
            ->text(), $names));
    }
}
