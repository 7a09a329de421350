<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Support\TestData;

/** Tool definitions: the real catalog if ROXY_TEST_DATA has it, else a generated one of its size. */
final class Catalog
{
    public const SIZE = 119;

    public const ADD_SCHEMA = [
        'type' => 'object',
        'properties' => ['a' => ['type' => 'number'], 'b' => ['type' => 'number']],
        'required' => ['a', 'b'],
    ];

    public static function realFile(): ?string
    {
        return TestData::find('github-tools/catalog.json');
    }

    /**
     * JSON objects stay objects here, so that `{}` and `[]` differ. The last tool is `add`.
     *
     * @return list<array<string, mixed>>
     */
    public static function tools(int $count): array
    {
        $file = self::realFile();
        $models = json_decode($file === null ? Json::encode(self::generated()) : (string) file_get_contents($file));
        $models = array_values(array_filter($models, static fn(object $tool): bool => $tool->name !== 'add'));
        $members = array_flip(['name', 'description', 'inputSchema', 'annotations']);

        $tools = [];
        for ($index = 0; $index < ($count - 1); $index++) {
            $tool = array_intersect_key((array) $models[$index % count($models)], $members);
            $tool['name'] .= $index < count($models) ? '' : "_{$index}";
            $tools[] = $tool;
        }

        return [...$tools, ['name' => 'add', 'description' => 'Add two numbers', 'inputSchema' => self::ADD_SCHEMA]];
    }

    /** @return list<array<string, mixed>> About a kilobyte a tool, as in the real catalog. */
    private static function generated(): array
    {
        $tools = [];
        for ($number = 1; $number < self::SIZE; $number++) {
            $properties = ['state' => ['type' => 'string', 'enum' => ['open', 'closed', 'all']]];
            foreach (['owner', 'repo', 'branch', 'path', 'query'] as $name) {
                $properties[$name] = [
                    'type' => 'string',
                    'description' => str_repeat("The {$name} to use in step {$number}. ", 3),
                ];
            }
            $tools[] = [
                'name' => "generated_tool_{$number}",
                'description' => str_repeat("Carries out step {$number} of the work. ", 5),
                'inputSchema' => ['type' => 'object', 'properties' => $properties, 'required' => ['owner', 'repo']],
                'annotations' => ['title' => "Step {$number}", 'readOnlyHint' => true, 'idempotentHint' => false],
            ];
        }

        return $tools;
    }
}
