<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Serialized;
use Petstack\Roxy\Tests\Support\Suit;

final class EncodingTest extends ApiTestCase
{
    public static function values(): array
    {
        $hole = [1, 2, 3];
        unset($hole[1]);
        $shortened = [1, 2, 3];
        unset($shortened[2]);
        $hashed = ['x' => 0, 0 => 'a', 1 => 'b'];
        unset($hashed['x']);
        $number = 7;
        $shared = (object) ['id' => 1];
        $object = new class {
            public static int $instances = 1;
            public int $uninitialized;
            public int $removed = 1;
            public ?string $shown = null;
            protected int $guarded = 2;
            private int $hidden = 3;
        };
        unset($object->removed);

        return [
            'a list with a hole' => [$hole],
            'a list without its last item' => [$shortened],
            'a list stored as a hash' => [$hashed],
            'keys out of order' => [[1 => 'b', 0 => 'a']],
            'negative and empty keys' => [[-1 => 'a', '' => 'b']],
            'references' => [[&$number, ['again' => &$number]]],
            'one object twice' => [[$shared, $shared]],
            'public properties only' => [$object],
            'an empty object' => [new \stdClass()],
            'an object with numeric names' => [(object) [1, 2]],
            'a backed enum' => [Suit::Hearts],
            'JsonSerializable' => [new Serialized(static fn() => [new Serialized(static fn() => Suit::Hearts)])],
            'JsonSerializable that returns itself' => [new class implements \JsonSerializable {
                public int $id = 1;

                public function jsonSerialize(): mixed
                {
                    return $this;
                }
            }],
            'a date' => [new \DateTimeImmutable('2020-01-02 03:04:05 UTC')],
            'an ArrayObject' => [new \ArrayObject(['a' => 1])],
            'a closure' => [static fn() => null],
            'a native object' => [new PromptArgument('who')],
            'numbers' => [[0.1 + 0.2, 3.0, 1.0e25, 1.0e-7, PHP_INT_MAX, PHP_INT_MIN, PHP_FLOAT_MAX]],
            'every ASCII character' => [implode('', array_map(chr(...), range(0, 127)))],
        ];
    }

    /** @dataProvider values */
    public function testAValueEncodesAsJsonEncodeWould(mixed $value): void
    {
        $reply = $this->serve(static fn() => ['value' => $value])->callTool();

        self::assertSame(json_encode(['value' => $value]), json_encode(Json::decodeObjects($reply->structuredJson())));
    }

    /** @dataProvider routes */
    public function testInvalidUtf8IsReplacedEverywhere(Route $route): void
    {
        [$bad, $replaced] = ["a\x92b", "a\u{FFFD}b"];
        $client = $this->serve(static fn() => $bad, $route);
        $client->server->tool('data', $bad, [], static fn() => [
            $bad => $bad,
        ])->tool('error', 'Fails', [], static fn() => throw new RoxyException($bad));

        self::assertSame($replaced, $client->callTool()->text());
        self::assertSame($replaced, $client->getPrompt('prompt')->text());
        self::assertSame([$replaced => $replaced], Json::decode($client->callTool('data')->text()));
        self::assertSame($replaced, $client->callTool('error')->toolError());
        self::assertSame($replaced, $client->list('tools')[1]['description']);
    }

    public static function unencodable(): iterable
    {
        return Route::cross(Route::DIALECTS, [
            'NAN' => [static fn() => NAN],
            'infinity' => [static fn() => -INF],
            'a resource' => [static fn() => STDIN],
            'a cycle of objects' => [static function (): object {
                $object = new \stdClass();
                $object->left = $object;
                $object->right = $object;

                return $object;
            }],
            'a cycle of arrays' => [static function (): array {
                $array = [];
                $array[] = &$array;

                return $array;
            }],
            'endless serialization' => [self::endless(...)],
            'very deep nesting' => [
                static fn() => array_reduce(range(1, 5000), static fn(array $inner) => [$inner], []),
            ],
            'a serializer that throws' => [
                static fn() => new Serialized(static fn() => throw new \RuntimeException('No')),
            ],
        ]);
    }

    /** @dataProvider unencodable */
    public function testAnUnencodableValueFailsOnlyItsCall(Route $route, \Closure $make): void
    {
        $client = $this->serve(static fn(array $arguments) => (
            $arguments === [] ? ['before' => 1, 'value' => $make()] : 'ok'
        ), $route);

        $client->callTool()->internalError();

        self::assertCount(1, $this->log->records);
        self::assertSame('ok', $client->callTool('tool', ['sound' => true])->text());
    }

    public function testASerializerRunsOncePerReply(): void
    {
        $runs = 0;
        $data = new Serialized(static function () use (&$runs): array {
            return ['value' => ++$runs];
        });
        $server = $this->server()->tool('tool', 'A tool', [], static fn() => $data, outputSchema: self::holding([
            'const' => 1,
        ]));

        $reply = (new Client($server))->callTool();

        self::assertSame(['{"value":1}', '{"value":1}'], [$reply->text(), $reply->structuredJson()]);
    }

    public function testAReplyIsOneLine(): void
    {
        self::assertStringNotContainsString("\n", $this->serve(static fn() => ["a\nb" => "c\r\nd"])->callTool()->body);
    }

    private static function endless(): Serialized
    {
        return new Serialized(self::endless(...));
    }
}
