<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Random\Engine\Mt19937;
use Random\Randomizer;

/** Seeded random values and JSON texts, rich in the cases that encoders and decoders get wrong. */
final class RandomJson
{
    private const PIECES = [
        'a',
        'key',
        '0',
        '7',
        '-1',
        '01',
        ' ',
        '"',
        '\\',
        '/',
        "\n",
        "\t",
        "\x01",
        "\x7f",
        'é',
        '世',
        '😀',
        "\u{2028}",
        '{',
        'null',
        'a longer run of plain text',
    ];

    private const NUMBERS = [
        0,
        -1,
        255,
        PHP_INT_MAX,
        PHP_INT_MIN + 1,
        9_007_199_254_740_993,
        0.1,
        -2.5,
        1.0e-7,
        1.5e300,
        5.0e-324,
        3.0,
    ];

    public readonly Randomizer $random;

    public function __construct(int $seed)
    {
        $this->random = new Randomizer(new Mt19937($seed));
    }

    public function pick(array $choices): mixed
    {
        return $choices[$this->random->pickArrayKeys($choices, 1)[0]];
    }

    public function string(): string
    {
        return implode('', $this->several(fn(): string => $this->pick(self::PIECES)));
    }

    /** Objects are stdClass, so that {} and [] stay apart. */
    public function value(int $depth = 4): mixed
    {
        $child = fn(): mixed => $this->value($depth - 1);

        return match ($this->random->getInt(0, $depth > 0 ? 8 : 4)) {
            0 => $this->pick([null, true, false]),
            1 => $this->pick(self::NUMBERS),
            2 => $this->random->getInt(-1_000_000, 1_000_000) / $this->pick([1, 7, 1000]),
            3, 4 => $this->string(),
            5, 6 => $this->several($child),
            default => (object) array_column($this->several(fn(): array => [$this->string(), $child()]), 1, 0),
        };
    }

    /** One of the many ways to write $value. */
    public function text(mixed $value): string
    {
        $styles = [0, JSON_PRETTY_PRINT, JSON_UNESCAPED_UNICODE, JSON_UNESCAPED_SLASHES | JSON_HEX_QUOT];

        return json_encode($value, $this->pick($styles) | JSON_PRESERVE_ZERO_FRACTION | JSON_THROW_ON_ERROR);
    }

    /** @return list<mixed> */
    public function several(\Closure $make): array
    {
        return array_map($make, array_fill(0, $this->random->getInt(0, 4), null));
    }
}
