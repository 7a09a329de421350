<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

final class SchemaTest extends ApiTestCase
{
    /** @dataProvider routes */
    public function testFaultsAreExplainedTogether(Route $route): void
    {
        $schema = [
            'properties' => [
                'rows' => ['items' => ['properties' => ['quantity' => ['type' => 'integer']]]],
                'colour' => ['enum' => ['red', 'green']],
                'age' => ['minimum' => 18],
            ],
            'required' => ['customer'],
        ];
        $arguments = ['rows' => [['quantity' => 1], ['quantity' => 'plenty']], 'colour' => 'mauve', 'age' => 17];

        $message = $this->serveSchema($schema, $route)->callTool('tool', $arguments)->toolError();

        self::assertMatchesRegularExpression('/rows\W1\W+quantity/', $message);
        self::assertMentions($message, 'integer', 'plenty', 'colour', 'green', 'mauve', '18', '17', 'customer');
        self::assertSame([], $this->log->records);
    }

    public static function hugeFaults(): array
    {
        $long = str_repeat('é', 100_000);

        return [
            'a long value' => [['type' => 'integer'], $long],
            'a long key' => [['additionalProperties' => false], [$long => 1]],
            'a long path' => [['additionalProperties' => ['type' => 'string']], [$long => 1]],
            'many faults' => [['items' => ['type' => 'string']], range(1, 10_000)],
            'many choices' => [['enum' => range(1, 10_000)], 0],
        ];
    }

    /** @dataProvider hugeFaults */
    public function testTheExplanationIsBounded(array $schema, mixed $value): void
    {
        $message = $this->serveSchema(self::holding($schema))->callTool('tool', ['value' => $value])->toolError();

        self::assertLessThan(4096, strlen($message));
    }

    public function testDraft7IsUsedWhenDeclared(): void
    {
        $tuple = self::holding(['items' => [['type' => 'string']], 'additionalItems' => false]);
        $client = $this->serveSchema(['$schema' => 'http://json-schema.org/draft-07/schema#', ...$tuple]);

        self::assertSame('ok', $client->callTool('tool', ['value' => ['a']])->text());
        $client->callTool('tool', ['value' => ['a', 'b']])->toolError();
    }

    public function testBacktrackingIsBounded(): void
    {
        $client = $this->serveSchema(self::holding(['pattern' => '^(?=a)(a+)+\1b$']));

        self::assertMentions($client->callTool('tool', ['value' => str_repeat('a', 200)])->toolError(), 'value');
    }

    public static function brokenSchemas(): iterable
    {
        $cyclic = new \stdClass();
        $cyclic->items = $cyclic;

        return Route::cross(Route::DIALECTS, [
            'an unknown type' => [self::holding(['type' => 'text'])],
            'a bad pattern' => [self::holding(['pattern' => '('])],
            'a dangling reference' => [self::holding(['$ref' => '#/$defs/missing'])],
            'a bad keyword' => [['required' => 'value']],
            'an unknown dialect' => [['$schema' => 'urn:example:dialect']],
            'NAN' => [self::holding(['minimum' => NAN])],
            'a cycle' => [self::holding($cyclic)],
        ]);
    }

    /** @dataProvider brokenSchemas */
    public function testASchemaThatDoesNotCompileFailsOnlyItsOwnTool(Route $route, array $schema): void
    {
        $client = $this->serveSchema($schema, $route);
        $client->server->tool('sound', 'Works', [], static fn() => 'ok');

        $client->callTool()->internalError();
        $client->callTool()->internalError();

        self::assertSame([], $this->received);
        self::assertMentions($this->log->text(), 'schema');
        self::assertSame('ok', $client->callTool('sound')->text());
        self::assertContains('sound', array_column(
            Json::decode($client->server->handleRaw('{"type":"discover"}'))['tools'] ?? [],
            'name',
        ));
    }

    public function testAReferenceReachesNeitherAFileNorTheNetwork(): void
    {
        file_put_contents("{$this->scratch}/schema.json", '{}');
        $listener = stream_socket_server('tcp://127.0.0.1:0');
        $address = stream_socket_get_name($listener, false);

        foreach (["file://{$this->scratch}/schema.json", "http://{$address}/schema.json"] as $uri) {
            $this
                ->serveSchema(self::holding(['$ref' => $uri]))
                ->callTool('tool', ['value' => 1])
                ->internalError();
        }

        [$connections, $none] = [[$listener], null];
        self::assertSame(0, stream_select($connections, $none, $none, 0));
    }

    public function testAReferenceToItselfDoesNotOverflowTheStack(): void
    {
        $client = $this->serveSchema(self::holding([
            'allOf' => [['$ref' => '#/properties/value']],
            'type' => 'integer',
        ]));

        $client->callTool('tool', ['value' => 'seven']);

        self::assertSame([], $this->received);
    }

    /** Schemas built at run time reuse the addresses of freed ones, and outnumber any cache of compiled forms. */
    public function testSchemasThatDifferSlightlyAreNeverConfused(): void
    {
        foreach ([...range(1, 1500), 1, 2] as $number) {
            $this
                ->serveSchema(self::holding(['const' => $number]))
                ->server->handleRaw(Json::message('tools/call', [
                    'name' => 'tool',
                    'arguments' => ['value' => $number],
                ]));
        }

        self::assertCount(1502, $this->received);
    }

    public function testASchemaIsJudgedByItsContentNotByItsObjects(): void
    {
        $property = (object) ['type' => 'string'];
        $schema = self::holding($property);
        $this->serveSchema($schema)->callTool('tool', ['value' => 'a'])->result();

        $property->type = 'integer';

        $this->serveSchema($schema)->callTool('tool', ['value' => 'a'])->toolError();
    }
}
