<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\Roxy;
use Petstack\Roxy\Tests\Process\Support\Json;

/** `roxy check` */
final class CheckTest extends ClientTestCase
{
    private const SOUND = [
        'name' => 'find_order-2',
        'description' => 'Finds an order',
        'inputSchema' => [
            'type' => 'object',
            'properties' => [
                'order.id' => [
                    'anyOf' => [['type' => 'integer'], ['type' => 'array', 'items' => ['type' => 'integer']]],
                ],
                // Data and names that only look like schemas.
                'type' => ['type' => 'object', 'default' => ['type' => 'array']],
            ],
        ],
    ];

    public static function faults(): array
    {
        $with = static fn(array $members): array => [[...self::SOUND, ...$members]];
        $taking = static fn(array $properties): array => $with(['inputSchema' => [
            'type' => 'object',
            'properties' => $properties,
        ]]);
        $many = array_map(static fn(int $number): array => [...self::SOUND, 'name' => "t{$number}"], range(0, 128));

        return [
            [$with(['name' => 'orders.find']), 'error', 'tool-name', 'tool orders.find'],
            [$with(['name' => str_repeat('a', times: 65)]), 'error', 'tool-name', '64'],
            [$with(['name' => null]), 'error', 'missing-name', 'no name'],
            [[self::SOUND, self::SOUND], 'error', 'duplicate', 'same name'],
            [$with(['inputSchema' => ['type' => 'string']]), 'error', 'input-type', '"object"'],
            [
                $with(['inputSchema' => [...self::SOUND['inputSchema'], 'oneOf' => [['required' => ['type']]]]]),
                'error',
                'root-combinator',
                'oneOf',
            ],
            [$taking(['filter[id]' => ['type' => 'string']]), 'error', 'property-name', 'filter[id]'],
            [$taking(['any' => true]), 'error', 'boolean-schema', '"any"'],
            [
                $taking(['ids' => ['anyOf' => [['type' => ['array', 'null']]]]]),
                'error',
                'array-items',
                'inputSchema.properties.ids.anyOf[0]',
            ],
            [$taking(['id' => ['type' => 'int']]), 'error', 'invalid-schema', '/properties/id/type'],
            [$taking(['id' => ['$ref' => '#/$defs/missing']]), 'error', 'invalid-schema', 'missing'],
            [
                $taking(['id' => ['type' => 'string', 'x-mcp-header' => 'a b']]),
                'error',
                'invalid-schema',
                'x-mcp-header',
            ],
            [
                $with(['outputSchema' => ['type' => 'object', 'required' => 'id']]),
                'error',
                'invalid-schema',
                'outputSchema',
            ],
            [$with(['name' => str_repeat('a', times: 54)]), 'warning', 'long-name', 'Cursor'],
            [$with(['description' => ' ']), 'warning', 'no-description', 'description'],
            [$with(['inputSchema' => ['type' => 'object']]), 'warning', 'no-properties', '"properties"'],
            [$with(['outputSchema' => ['type' => 'string']]), 'warning', 'output-type', '2026-07-28'],
            [$with(['_meta' => ['ui' => ['resourceUri' => 'ui://gone']]]), 'error', 'missing-view', 'ui://gone'],
            [$many, 'warning', 'too-many-tools', '129'],
        ];
    }

    /** @dataProvider faults */
    public function testItFlagsAFault(array $tools, string $severity, string $rule, string $words): void
    {
        $run = self::check($tools, '--json');
        $findings = $run->json()['findings'];

        self::assertSame(
            [[$severity, $rule]],
            array_map(static fn(array $finding): array => [$finding['severity'], $finding['rule']], $findings),
        );
        self::assertMentions("{$findings[0]['subject']}: {$findings[0]['message']}", $words);
        self::assertSame($severity === 'error' ? 1 : 0, $run->exitCode);
    }

    public function testASoundToolPassesEvenStrictlyAndAWarningDoesNot(): void
    {
        $sound = self::check([self::SOUND], '--strict');
        $doubtful = self::check([[...self::SOUND, 'description' => '']], '--strict');

        self::assertSame([0, "Checked 1 tool and 1 schema: 0 errors, 0 warnings.\n"], [
            $sound->exitCode,
            $sound->output,
        ]);
        self::assertSame(1, $doubtful->exitCode);
        self::assertMatchesRegularExpression(
            '/^warning: tool find_order-2: .* \[no-description]\n.*1 warning\.$/',
            $doubtful->output,
        );
    }

    public function testItFindsASchemaThatRoxyHasNeitherCompiledNorListed(): void
    {
        $schema = var_export(['type' => 'object', 'properties' => ['code' => ['pattern' => '(']]], return: true);
        file_put_contents(
            "{$this->scratch}/server.php",
            "<?php (new Petstack\\Roxy\\Server(toolSearch: true))->tool('a', 'A', {$schema}, fn() => '')->run();",
        );

        self::assertMentions(
            Roxy::run(['check', "{$this->scratch}/server.php"])->output,
            'tool a: inputSchema does not compile',
        );
    }

    public function testTheShopPasses(): void
    {
        $run = Roxy::run(['check', '--strict', dirname(__DIR__, levels: 3) . '/examples/shop/server.php']);

        self::assertSame(0, $run->exitCode, $run->output);
    }

    private static function check(array $tools, string ...$options): Roxy
    {
        return Roxy::run(['check', ...$options, '--', ...self::unrulyCommand()], ['TOOLS' => Json::encode($tools)]);
    }
}
