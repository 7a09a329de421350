<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\RandomJson;
use Petstack\Roxy\Tests\Support\Route;

/** Seeded random inputs, checked against PHP's own JSON functions or against what was put in. */
final class PropertyTest extends ApiTestCase
{
    private const ROUNDS = 1500;

    public function testArgumentsDecodeAsJsonDecodeDoes(): void
    {
        $random = new RandomJson(1);
        $server = $this->serveSchema([])->server;
        for ($round = 0; $round < self::ROUNDS; $round++) {
            $json = $random->text(['value' => $random->value()]);

            $server->handleRaw(self::call(Json::raw($json)));

            self::assertSame(serialize(Json::decode($json)), serialize(array_pop($this->received)), $json);
        }
    }

    public function testResultsEncodeAsJsonEncodeDoes(): void
    {
        $random = new RandomJson(2);
        for ($round = 0; $round < self::ROUNDS; $round++) {
            $value = $random->value();
            $data = ['objects' => $value, 'arrays' => Json::decode(Json::encode($value))];

            $result = Json::decodeObjects(
                $this->serve(static fn() => $data)->server->handleRaw(self::call([])),
            )->result;

            self::assertSame(json_encode($data), json_encode($result->structuredContent));
            self::assertSame(json_encode($data), json_encode(Json::decodeObjects($result->content[0]->text)));
        }
    }

    public function testAnyBytesBecomeValidText(): void
    {
        $random = new RandomJson(3);
        for ($round = 0; $round < self::ROUNDS; $round++) {
            $text = $random->string();
            $bytes = $text . $random->random->getBytes(3) . " {$text}";

            $sent = Route::Raw->deliver($this->serve(static fn() => $bytes)->server, self::call([]))->text();

            self::assertTrue(str_starts_with($sent, $text) && str_ends_with($sent, " {$text}"), bin2hex($bytes));
        }
    }

    public function testRepairRestoresValuesThatWereSentAsText(): void
    {
        $random = new RandomJson(4);
        for ($round = 0; $round < self::ROUNDS; $round++) {
            $value = $random->value(3);
            $server = $this->serveSchema(self::holding(self::schemaOf($value)))->server;

            $reply = $server->handleRaw(self::call(['value' => self::garble($value, $random)]));

            self::assertSame(Json::decode(Json::encode(['value' => $value])), array_pop($this->received), $reply);
        }
    }

    public function testTemplateVariablesSurviveExpansion(): void
    {
        $random = new RandomJson(5);
        $server = $this->server()->resourceTemplate(
            'app://{a}/x/{+b}/y{/c*}{?d,e*}{#f}',
            'template',
            static fn(string $uri, array $variables) => $variables,
        );
        $word = static fn(): string => $random->string() . 'z';
        for ($round = 0; $round < self::ROUNDS; $round++) {
            $variables = [
                'a' => $word(),
                'b' => $word(),
                'c' => [$word(), ...$random->several($word)],
                'd' => $random->string(),
                'e' => [$word(), $word()],
                'f' => $word(),
            ];
            $encoded = array_map(static fn(string|array $value): array => array_map(
                rawurlencode(...),
                (array) $value,
            ), $variables);
            $uri = vsprintf('app://%s/x/%s/y/%s?d=%s&e=%s#%s', array_map(
                implode(...),
                ['', '', '/', '', '&e=', ''],
                $encoded,
            ));

            self::assertSameJson(
                $variables,
                Route::Raw->deliver($server, Json::message('resources/read', ['uri' => $uri]))->text(),
            );
        }
    }

    private static function call(array|Json $arguments): string
    {
        return Json::message('tools/call', ['name' => 'tool', 'arguments' => $arguments]);
    }

    private static function schemaOf(mixed $value): array
    {
        return match (true) {
            is_object($value) => ['type' => 'object', 'properties' => array_map(self::schemaOf(...), (array) $value)],
            is_array($value) => ['type' => 'array', 'prefixItems' => [...array_map(self::schemaOf(...), $value), true]],
            default => [
                'type' => ['int' => 'integer', 'float' => 'number', 'bool' => 'boolean'][get_debug_type(
                    $value,
                )] ?? get_debug_type($value),
            ],
        };
    }

    /** Turns some values into their JSON text, never one inside another. */
    private static function garble(mixed $value, RandomJson $random): mixed
    {
        $inside = static fn(array $members): array => array_map(static fn(mixed $member) => self::garble(
            $member,
            $random,
        ), $members);

        return match (true) {
            is_string($value), $value === null => $value,
            $random->random->getInt(0, 2) === 0 => Json::encode($value),
            is_object($value) => (object) $inside((array) $value),
            is_array($value) => $inside($value),
            default => $value,
        };
    }
}
