<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\RandomJson;

/** JSON texts that no encoder would write: repeated and numeric keys, odd escapes, numbers at the edges. */
final class RandomJsonText
{
    private const KEYS = [
        'a',
        '\u0061',
        'b',
        '',
        '0',
        '1',
        '-1',
        '-0',
        '01',
        '9223372036854775807',
        '9223372036854775808',
        '-9223372036854775808',
        'Ez',
        'FY',
        'a\u0000b',
        '\u0000a',
    ];

    private const ESCAPES = [
        'a',
        'é',
        '😀',
        '\"',
        '\\\\',
        '\/',
        '\b',
        '\f',
        '\n',
        '\u0000',
        '\u001f',
        '\u00E9',
        '\ud83d\ude00',
        '\uffff',
        "\x7f",
        '1e400',
        'sixteen bytes...',
    ];

    private const NUMBERS = [
        '0',
        '-0',
        '-0.0',
        '0e0',
        '1E+2',
        '1.0',
        '9223372036854775807',
        '-9223372036854775808',
        '9223372036854775808',
        '1e19',
        '1e-400',
        '2.2250738585072011e-308',
        '0.1000000000000000055511151231257827',
    ];

    public function __construct(
        private readonly RandomJson $random,
    ) {}

    public function text(int $depth): string
    {
        $random = $this->random->random;
        $space = $this->random->pick(['', '', '', ' ', "\r\n\t"]);
        $many = fn(\Closure $make): string => implode(
            "{$space},",
            array_map($make, array_fill(
                0,
                $this->random->random->getInt(1, 25) === 1 ? $random->getInt(5, 70) : $random->getInt(0, 3),
                null,
            )),
        );
        $string = fn(): string => '"' . $many(fn(): string => $this->random->pick(self::ESCAPES)) . '"';
        $key = fn(): string => (
            '"'
            . (
                $this->random->random->getInt(1, 2) === 1
                    ? $this->random->pick(self::KEYS)
                    : "k{$random->getInt(0, 99)}"
            )
            . '"'
        );

        return $space . match ($random->getInt(0, $depth > 0 ? 8 : 4)) {
            0 => $this->random->pick(['null', 'true', 'false']),
            1 => $this->random->random->getInt(1, 3) === 1
                ? $this->random->pick(self::NUMBERS)
                : (string) ($random->getInt(PHP_INT_MIN, PHP_INT_MAX) >> $random->getInt(0, 63)),
            2 => "{$random->getInt(-999, 999)}.{$random->nextInt()}{$random->nextInt()}e{$random->getInt(-330, 300)}",
            3, 4 => preg_replace('/[\r\n\t]/', '', $string()),
            5, 6 => '[' . $many(fn(): string => $this->text($depth - 1)) . ']',
            default => '{' . $many(fn(): string => "{$key()}{$space}:{$this->text($depth - 1)}") . '}',
        };
    }
}
