<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Serialized;

final class StructuredContentTest extends ApiTestCase
{
    public static function outputs(): iterable
    {
        return Route::cross([...Route::REVISIONS, Route::HandshakeRaw, Route::EnvelopeRaw], [
            'an object' => [self::holding(['type' => 'integer']), ['value' => 1], '{"value":1}'],
            'an empty object' => [self::ANY_OBJECT, [], '{}'],
            'a list' => [['type' => 'array', 'items' => ['type' => 'integer']], [1, 2], '[1,2]'],
            'an empty list' => [['type' => 'array'], [], '[]'],
            'a number' => [['type' => 'number'], 1.5, '1.5'],
            'false' => [['type' => 'boolean'], false, 'false'],
            'a list with no schema' => [null, [1, 2], '[1,2]'],
        ]);
    }

    /** @dataProvider outputs */
    public function testDataAndItsSchemaTakeTheShapeOfTheRevision(
        Route $route,
        ?array $schema,
        mixed $data,
        string $json,
    ): void {
        $client = $this->serveOutput($schema, $data, $route);
        $reply = $client->callTool();
        $published = $client->list('tools')[0][$route->isEnvelope() ? 'output_schema' : 'outputSchema'] ?? null;
        if ($route->isEnvelope() || $route->isStateless() || $route->since('2025-06-18') && $json[0] === '{') {
            self::assertSame([$json, $json, $schema], [$reply->structuredJson(), $reply->text(), $published]);

            return;
        }
        if ($route->since('2025-06-18')) {
            self::assertSame("{\"result\":{$json}}", $reply->structuredJson());
            self::assertEquals(
                $schema === null
                    ? null
                    : ['type' => 'object', 'properties' => ['result' => $schema], 'required' => ['result']],
                $published,
            );

            return;
        }
        self::assertSame([$json, null, null], [$reply->text(), $reply->at('result', 'structuredContent'), $published]);
    }

    public function testReferencesStillResolveInAWrappedSchema(): void
    {
        $schema = ['type' => 'array', 'items' => ['$ref' => '#/$defs/row'], '$defs' => ['row' => self::NAME_FORM]];
        $client = $this->serveOutput($schema, [['name' => 'Ada']], Route::HandshakeRaw);

        $checker = $this->serveSchema($client->list('tools')[0]['outputSchema']);

        self::assertSame('ok', $checker->callTool('tool', $client->callTool()->structuredJson())->text());
        $checker->callTool('tool', '{"result":[{}]}')->toolError();
    }

    public static function emptyArrays(): array
    {
        return [
            'a property' => [self::ANY_OBJECT, [], '{}'],
            'a list' => [['type' => 'array'], [], '[]'],
            'either' => [['type' => ['array', 'object']], [], '[]'],
            'a nullable object' => [['type' => ['object', 'null']], [], '{}'],
            'a union' => [['anyOf' => [self::ANY_OBJECT, ['type' => 'null']]], [], '{}'],
            'items' => [['items' => self::ANY_OBJECT], [[], ['a' => []]], '[{},{"a":[]}]'],
            'a map' => [['additionalProperties' => self::ANY_OBJECT], ['a' => []], '{"a":{}}'],
            'a reference' => [['items' => ['$ref' => '#']], [[]], '[{}]'],
            'inside an object' => [
                self::holding(self::ANY_OBJECT),
                new Serialized(static fn() => (object) ['value' => []]),
                '{"value":{}}',
            ],
        ];
    }

    /** @dataProvider emptyArrays */
    public function testAnEmptyArrayBecomesWhatTheSchemaWants(array $schema, mixed $value, string $json): void
    {
        $reply = $this->serveOutput(self::holding($schema), ['value' => $value])->callTool();

        self::assertSame(["{\"value\":{$json}}", "{\"value\":{$json}}"], [$reply->structuredJson(), $reply->text()]);
    }

    public static function mismatches(): iterable
    {
        return Route::cross([...Route::DIALECTS, Route::November2024], [
            'text alone' => ['only text'],
            'nothing' => [null],
            'a missing property' => [['other' => 1]],
            'a wrong type' => [['name' => 7]],
            'a private property' => [new class {
                private string $name = 'hidden';
            }],
        ]);
    }

    /** @dataProvider mismatches */
    public function testOutputThatFailsItsSchemaIsALoggedToolError(Route $route, mixed $output): void
    {
        $reply = $this->serveOutput(self::NAME_FORM, $output, $route)->callTool();

        self::assertMentions($reply->toolError(500), 'output');
        self::assertNull($reply->at('result', 'structuredContent'));
        self::assertMentions($this->log->text(), 'output', 'tool');
    }

    public function testOutputIsNeverRepairedLikeArguments(): void
    {
        $this
            ->serveOutput(self::holding(['type' => 'integer']), ['value' => '7'])
            ->callTool()
            ->toolError();
    }

    public function testAnErrorNeedsNoStructuredContent(): void
    {
        self::assertSame(
            'Closed',
            $this->serveOutput(self::NAME_FORM, Result::error(409, 'Closed'))->callTool()->toolError(),
        );
        self::assertSame([], $this->log->records);
    }

    public function testAnOutputSchemaThatDoesNotCompileLetsNothingThrough(): void
    {
        $this
            ->serveOutput(self::holding(['type' => 'text']), ['value' => 1])
            ->callTool()
            ->internalError();

        self::assertMentions($this->log->text(), 'schema');
    }

    private function serveOutput(?array $schema, mixed $output, Route $route = Route::Raw): Client
    {
        return new Client(
            $this->server()->tool('tool', 'A tool', [], static fn() => $output, outputSchema: $schema),
            $route,
        );
    }
}
