<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Files;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\TestData;

/** The official JSON Schema test suite, with each schema wrapped as a tool's one required property. */
final class JsonSchemaSuiteTest extends ApiTestCase
{
    public static function drafts(): array
    {
        return [
            '2020-12' => ['draft2020-12', 'https://json-schema.org/draft/2020-12/schema'],
            'draft-07' => ['draft7', 'http://json-schema.org/draft-07/schema#'],
        ];
    }

    /** @dataProvider drafts */
    public function testEveryCaseGetsTheRightVerdict(string $folder, string $metaSchema): void
    {
        $verdicts = [];
        foreach (Files::under(TestData::path("json-schema-suite/{$folder}")) as $file) {
            foreach (Json::decodeObjects(file_get_contents($file)) as $group) {
                $verdicts = [...$verdicts, ...$this->verdicts(basename($file), $group, $metaSchema)];
            }
        }

        self::assertSame([], array_keys($verdicts, false, true), $this->log->text());
        self::assertGreaterThan(850, count($verdicts));
    }

    /** @return iterable<string, bool> Whether each case was judged as the suite expects. */
    private function verdicts(string $file, \stdClass $group, string $metaSchema): iterable
    {
        $schema = $group->schema;
        if (self::needsRemoteDocument($schema)) {
            return;
        }
        if (is_object($schema)) {
            $schema->{'$schema'} ??= $metaSchema;
            $schema->{'$id'} ??= 'https://suite.example.test/schema';
        }
        $wrapper = ['$schema' => $metaSchema, ...self::holding($schema), 'required' => ['value']];
        $server = $this->serveSchema($wrapper, strictArguments: true)->server;

        foreach ($group->tests as $case) {
            // The suite takes a format for an annotation by default. Clients check it, and so does roxy.
            $case->valid =
                $case->valid && preg_match('/^invalid (?!idn-).* only an annotation/', $case->description) === 0;
            $call = Json::message('tools/call', ['name' => 'tool', 'arguments' => ['value' => $case->data]]);
            $result = Json::decode($server->handleRaw($call))['result'] ?? null;
            $isRight = $result !== null && ($result['isError'] ?? false) !== $case->valid;
            yield "{$file}: {$group->description}: {$case->description}" => $isRight;
        }
    }

    private static function needsRemoteDocument(\stdClass|bool $schema): bool
    {
        $json = Json::encode($schema);

        return (
            str_contains($json, 'localhost:1234')
            && preg_match('~"(tree|extendible-dynamic-ref)\.json"|detached-dynamicref|metaschema-~', $json) === 1
        );
    }
}
