<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Hardening\Support\RandomJsonText;
use Petstack\Roxy\Tests\Hardening\Support\RandomPhpValue;
use Petstack\Roxy\Tests\Support\Json;

/** Decoding against json_decode(), and encoding against json_encode(). */
final class JsonTest extends FuzzTestCase
{
    public function testDecodingAndEncoding(): void
    {
        $data = null;
        $server = $this->serveSchema([])->server->tool('give', 'Gives', [], static function () use (&$data): Result {
            return Result::empty()->withStructured(['value' => $data]);
        });

        $this->fuzz(
            5000,
            function () use ($server, &$data): string {
                if ($this->oneIn(2)) {
                    $data = (new RandomPhpValue($this->random))->value(4);

                    return self::checkEncoding(
                        $data,
                        $server->handleRaw(Json::message('tools/call', ['name' => 'give'])),
                    );
                }
                $texts = new RandomJsonText($this->random);
                $text = $this->oneIn(4) ? $this->mutator->text($texts->text(3)) : $texts->text(4);
                $body =
                    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"tool","arguments":{"value":'
                    . $text
                    . '}}}';

                return $this->checkDecoding($body, $server->handleRaw($body));
            },
            'decoded',
            'unreadable',
            'too large',
            'encoded',
            'unencodable',
        );
    }

    private function checkDecoding(string $body, string $reply): string
    {
        $expected = json_decode($body, associative: true)['params']['arguments'] ?? null;
        if ($expected === null) {
            self::assertSame(-32700, Json::decode($reply)['error']['code'] ?? null, $body);

            return 'unreadable';
        }
        // PHP rounds such numbers, to infinity if need be.
        if (str_contains($reply, 'too large to be held exactly') || str_contains($reply, 'number out of range')) {
            self::assertMatchesRegularExpression('/\d{19}|[eE]\+?\d{3}/', $body);

            return 'too large';
        }
        self::assertSame(serialize([$expected]), serialize($this->received), "{$body}\n{$reply}");
        // The array must also work: its keys are found, and it can grow.
        [$value, $twin] = [(array) $this->received[0]['value'], (array) $expected['value']];
        self::assertSame([], array_diff_key($twin, $value), $body);
        if (!array_key_exists(PHP_INT_MAX, $twin)) {
            $value[] = 1;
            $twin[] = 1;
            self::assertSame($twin, $value, $body);
        }

        return 'decoded';
    }

    private static function checkEncoding(mixed $data, string $reply): string
    {
        $expected = json_encode(['value' => $data]);
        if ($expected === false) {
            self::assertSame(-32603, Json::decode($reply)['error']['code'] ?? null, $reply);

            return 'unencodable';
        }
        self::assertSame(
            json_encode(Json::decodeObjects($expected)),
            json_encode(Json::decodeObjects($reply)->result->structuredContent),
        );

        return 'encoded';
    }
}
