<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Slow\Support;

use Petstack\Roxy\Tests\Process\Support\Era;

/** One call of an endless mix for the soak server, with text that only its right reply holds. */
final class MixedCall
{
    /** @param array<string, string> $headers */
    private function __construct(
        public readonly string $json,
        public readonly array $headers,
        private readonly int $id,
        private readonly string $expected,
    ) {}

    /** @param int $version What the server takes for the version of its schemas. */
    public static function number(int $n, int $version = 0): self
    {
        [$expected, [$method, $params]] = self::kind($n, $version);
        $era = ($n % 2) === 0 || ($params['name'] ?? null) === 'ask' ? Era::Stateless : Era::Handshake;
        $message = $era->request($n, $method, $params, ['elicitation' => (object) []]);

        return new self(
            explode('cut here', json_encode($message))[0],
            [...$era->headers($message), 'X-Version' => (string) $version],
            $n,
            $expected,
        );
    }

    public function check(array $reply): void
    {
        $text = json_encode($reply, JSON_UNESCAPED_SLASHES);
        if ($reply['id'] !== $this->id || !str_contains($text, $this->expected)) {
            throw new \RuntimeException("{$this->json}\nshould have got {$this->expected}, but got\n{$text}");
        }
    }

    /** @return array{string, array{string, array}} The text to expect, and the method with its params. */
    private static function kind(int $n, int $version): array
    {
        $tool = static fn(string $name, array $arguments = [], array $more = []): array => [
            'tools/call',
            ['name' => $name, 'arguments' => $arguments + ['n' => $n], ...$more],
        ];
        $said = "\"is {$n}\"";

        return match ($n % 23) {
            0 => [$said, $tool('say', ["key{$n}" => [$n, 'é']])],
            1 => [$said, $tool('say', ['n' => "{$n}"])],
            2 => ["x{$n}", $tool('say', ['n' => "x{$n}"])],
            3 => ["unknown{$n}", $tool("unknown{$n}")],
            4 => ["\"not {$n}\"", $tool('refuse')],
            5 => ['-32603', $tool('throw')],
            6 => ['-32603', $tool('cycle')],
            7 => [$said, $tool('print')],
            8 => [$said, $tool('limited')],
            9 => [
                "\"sku\":\"s{$n}\"",
                $tool('typed', ['line' => ['sku' => "s{$n}", 'colour' => 'red'], 'at' => '2026-01-31']),
            ],
            10, 17, 18, 19 => [$said, ['resources/read', ['uri' => 'v' . ($version % 500) . "://{$n}"]]],
            11 => [$said, ['prompts/get', ['name' => 'say', 'arguments' => ['n' => "{$n}"]]]],
            12 => ["\"const\":{$version}}", ['tools/list', []]],
            13 => ["\"for {$n}\"", $tool('ask')],
            14 => [
                $said,
                $tool('ask', more: ['inputResponses' => ['n' => ['action' => 'accept', 'content' => ['n' => $n]]]]),
            ],
            15 => ['-32700', $tool('say', ['n' => 'cut here'])],
            16 => ["version: expected {$version},", $tool('changing', ['version' => $version - 1])],
            default => [$said, $tool('changing', ['version' => $version])],
        };
    }
}
