<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Route;

/** What reaches a handler, as sent or after repair. */
final class ArgumentTest extends ApiTestCase
{
    private const INTEGER = ['type' => 'integer'];

    public static function valid(): iterable
    {
        return Route::cross(Route::DIALECTS, [
            'an empty object' => [self::ANY_OBJECT, '{}', []],
            'an object with a key of digits' => [self::ANY_OBJECT, '{"0":1}', [1]],
            'a whole float for an integer' => [self::INTEGER, '3.0', 3],
            'an exponent for an integer' => [self::INTEGER, '1e3', 1000],
            'a whole float in a list' => [['items' => self::INTEGER], '[1,2.0]', [1, 2]],
            'a whole float for a nullable integer' => [['anyOf' => [self::INTEGER, ['type' => 'null']]], '3.0', 3],
            'a whole float behind a reference' => [
                ['$ref' => '#/properties/value/$defs/id', '$defs' => ['id' => self::INTEGER]],
                '3.0',
                3,
            ],
            'a whole float for a number' => [['type' => 'number'], '3.0', 3.0],
            'the largest integer' => [self::INTEGER, (string) PHP_INT_MAX, PHP_INT_MAX],
            'the smallest integer' => [self::INTEGER, (string) PHP_INT_MIN, PHP_INT_MIN],
            'escapes' => [['type' => 'string'], '"\ud83d\ude00\u0000\/"', "😀\0/"],
            'a length in characters' => [['maxLength' => 2], '"世界"', '世界'],
            'a repeated key' => [
                ['additionalProperties' => self::INTEGER],
                '{"a":"x","b":2,"a":1}',
                ['a' => 1, 'b' => 2],
            ],
            'JSON text where a string is allowed' => [['type' => ['string', 'integer']], '"890"', '890'],
            'null where it is allowed' => [['type' => ['string', 'null']], 'null', null],
            'lookahead' => [['pattern' => '^(?=.*\d)(?!admin).+$'], '"user1"', 'user1'],
            'an unknown format, which only annotates' => [['format' => 'nickname'], '"nobody"', 'nobody'],
        ]);
    }

    /** @dataProvider valid */
    public function testAValidValueArrivesAsJsonDecodeGivesIt(
        Route $route,
        array $schema,
        string $json,
        mixed $expected,
    ): void {
        foreach ([false, true] as $strict) {
            $this
                ->serveSchema(self::holding($schema), $route, strictArguments: $strict)
                ->callTool('tool', "{\"value\":{$json}}")
                ->result();
        }

        self::assertSame([['value' => $expected], ['value' => $expected]], $this->received);
    }

    public static function repairable(): iterable
    {
        return Route::cross(Route::DIALECTS, [
            'an integer as text' => [self::INTEGER, '"890"', ['value' => 890]],
            'a whole float as text' => [self::INTEGER, '"3.0"', ['value' => 3]],
            'a number as text' => [['type' => 'number'], '"-1.5"', ['value' => -1.5]],
            'a boolean as text' => [['type' => 'boolean'], '"false"', ['value' => false]],
            'a list as text' => [['type' => 'array'], '"[1,\"a\"]"', ['value' => [1, 'a']]],
            'an object as text' => [self::ANY_OBJECT, '"{\"title\":\"x\"}"', ['value' => ['title' => 'x']]],
            'text inside text' => [self::holding(self::INTEGER), '"{\"value\":\"7\"}"', ['value' => ['value' => 7]]],
            'text in a list' => [['items' => self::INTEGER], '[1,"2"]', ['value' => [1, 2]]],
            'text in a tuple' => [
                ['prefixItems' => [['type' => 'string'], self::INTEGER]],
                '["1","2"]',
                ['value' => ['1', 2]],
            ],
            'text in a map' => [['additionalProperties' => self::INTEGER], '{"a":"1"}', ['value' => ['a' => 1]]],
            'text for a union' => [['anyOf' => [self::INTEGER, ['type' => 'null']]], '"7"', ['value' => 7]],
            'text for an enum of numbers' => [['enum' => [1, 2]], '"2"', ['value' => 2]],
            'text behind a reference' => [
                ['$ref' => '#/properties/value/$defs/id', '$defs' => ['id' => self::INTEGER]],
                '"7"',
                ['value' => 7],
            ],
            'null for an optional property' => [['type' => 'string'], 'null', []],
            'null for an optional enum' => [['enum' => ['red']], 'null', []],
            'null deeper down' => [self::holding(self::INTEGER), '{"value":null}', ['value' => []]],
            'an empty list for an object' => [self::ANY_OBJECT, '[]', ['value' => []]],
        ]);
    }

    /** @dataProvider repairable */
    public function testALosslessRepairIsMadeUnlessStrict(
        Route $route,
        array $schema,
        string $json,
        array $expected,
    ): void {
        $this->serveSchema(self::holding($schema), $route)->callTool('tool', "{\"value\":{$json}}")->result();
        $this
            ->serveSchema(self::holding($schema), $route, strictArguments: true)
            ->callTool('tool', "{\"value\":{$json}}")
            ->toolError();

        self::assertSame([$expected], $this->received);
    }

    public static function invalid(): iterable
    {
        return Route::cross(Route::DIALECTS, [
            'an empty object for a list' => [['type' => 'array'], '{}'],
            'an object of digits for a list' => [['type' => 'array'], '{"0":1}'],
            'a list for an object' => [self::ANY_OBJECT, '[1]'],
            'a fraction for an integer' => [self::INTEGER, '1.5'],
            'a fraction as text' => [self::INTEGER, '"1.5"'],
            'leading zeros' => [self::INTEGER, '"007"'],
            'a plus sign' => [self::INTEGER, '"+7"'],
            'trailing text' => [self::INTEGER, '"7 apples"'],
            'empty text' => [self::INTEGER, '""'],
            'too large an integer as text' => [self::INTEGER, '"9223372036854775808"'],
            'too large a whole float' => [self::INTEGER, '1e19'],
            'a word for a boolean' => [['type' => 'boolean'], '"yes"'],
            'a number for a boolean' => [['type' => 'boolean'], '1'],
            'a number for a string' => [['type' => 'string'], '7'],
            'one item for a list' => [['type' => 'array'], '"a"'],
            'broken JSON as text' => [self::ANY_OBJECT, '"{\"a\":"'],
            'a repair that still fails' => [['type' => 'integer', 'minimum' => 10], '"7"'],
            'null for a required property' => [self::NAME_FORM, '{"name":null}'],
            'null in a list' => [['items' => self::INTEGER], '[null]'],
            'a forbidden key' => [['additionalProperties' => false], '{"toolCallId":"c1"}'],
            'a repeated key whose last value is wrong' => [
                ['additionalProperties' => self::INTEGER],
                '{"a":1,"a":"x"}',
            ],
            'lookahead' => [['pattern' => '^(?!admin).+$'], '"admin"'],
        ]);
    }

    /** @dataProvider invalid */
    public function testAnInvalidValueNeverReachesTheHandler(Route $route, array $schema, string $json): void
    {
        $reply = $this->serveSchema(self::holding($schema), $route)->callTool('tool', "{\"value\":{$json}}");

        self::assertMentions($reply->toolError(), 'value');
        self::assertSame([], $this->received);
    }

    /**
     * @testWith ["9223372036854775808"]
     *           ["-9223372036854775809"]
     *           ["123456789012345678901234567890"]
     *           ["1e999"]
     */
    public function testANumberBeyondPhpIsRefusedNeverRounded(string $number): void
    {
        $reply = $this->serveSchema(self::holding(self::INTEGER))->callTool('tool', "{\"value\":{$number}}");

        self::assertNotNull($reply->at('error') ?? $reply->at('result', 'isError'));
        self::assertSame([], $this->received);
    }

    /** @dataProvider routes */
    public function testAbsentArgumentsAreAnEmptyObject(Route $route): void
    {
        $client = $this->serveSchema(self::ANY_OBJECT, $route, strictArguments: true);
        foreach ([[], ['arguments' => []], ['arguments' => null]] as $params) {
            $client->request('tools/call', ['name' => 'tool', ...$params])->result();
        }

        self::assertSame([[], [], []], $this->received);
    }

    /** @dataProvider routes */
    public function testRepairTouchesOnlyWhatIsWrongAndExtraKeysPass(Route $route): void
    {
        $schema = ['properties' => ['id' => self::INTEGER, 'code' => ['type' => 'string']]];
        $this
            ->serveSchema($schema, $route)
            ->callTool('tool', ['id' => '890', 'code' => '890', 'toolCallId' => '1', 'context' => null])
            ->result();

        self::assertSame([['id' => 890, 'code' => '890', 'toolCallId' => '1', 'context' => null]], $this->received);
    }

    public function testArgumentsAreOrdinaryArrays(): void
    {
        $client = $this->serve(static function (array $arguments): array {
            $arguments['list'][] = 'appended';
            $arguments['map'][] = 'appended';
            $arguments['empty'][] = 'appended';

            return $arguments;
        });
        $expected = '{"list":[1,"appended"],"map":{"5":1,"6":"appended"},"empty":["appended"]}';

        self::assertSame(
            $expected,
            $client->callTool('tool', '{"list":[1],"map":{"5":1},"empty":{}}')->structuredJson(),
        );
        self::assertSame(
            $expected,
            $client->callTool('tool', '{"list":[1],"map":{"5":1},"empty":{}}')->structuredJson(),
        );
    }
}
