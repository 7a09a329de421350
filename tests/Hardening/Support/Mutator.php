<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\RandomJson;

/** Damages texts and decoded JSON values. */
final class Mutator
{
    private const NOISE = [
        '',
        '"',
        '\\',
        '{',
        '}',
        '[',
        ']',
        ',',
        ':',
        '0',
        '-',
        '.',
        'e',
        '%',
        '=',
        ' ',
        "\0",
        "\r\n",
        "\xff",
        "\xe4\xb8",
        'é',
        '\u0000',
        '\ud83d',
        '99999999999999999999',
    ];

    public function __construct(
        private readonly RandomJson $random,
    ) {}

    /** @param list<string> $words Pieces of the text's own syntax. */
    public function text(string $text, array $words = []): string
    {
        $random = $this->random->random;
        do {
            $piece = match ($random->getInt(0, 5)) {
                0 => $random->getBytes(1),
                1 => substr($text, $random->getInt(0, strlen($text)), $random->getInt(1, 40)),
                2, 3 => $this->random->pick($words === [] ? self::NOISE : $words),
                default => $this->random->pick(self::NOISE),
            };
            $text = substr_replace(
                $text,
                $piece,
                $random->getInt(0, strlen($text)),
                $this->random->pick([0, 0, 1, 1, 5, 200]),
            );
        } while ($random->getInt(0, 2) === 0);

        return $text;
    }

    /**
     * A copy with one part replaced, dropped or added.
     *
     * @param list<mixed> $donors Other values, whose parts are grafted in.
     */
    public function value(mixed $value, array $donors = []): mixed
    {
        $random = $this->random->random;
        $members = is_array($value) || is_object($value) ? (array) $value : [];
        if ($members === []) {
            return match ($random->getInt(0, 4)) {
                0 => is_string($value) ? mb_scrub($this->text($value)) : json_encode($value),
                1 => [$value],
                2 => $this->graft($donors)[1],
                default => $this->random->value(2),
            };
        }
        $key = $this->random->pick(array_keys($members));
        $action = $random->getInt(0, 7);
        [$name, $grafted] = $action < 2 ? $this->graft($donors) : [null, null];
        $members = match ($action) {
            0 => array_replace($members, [$name => $grafted]),
            1 => array_replace($members, [$key => $grafted]),
            2 => array_diff_key($members, [$key => null]),
            default => array_replace($members, [$key => $this->value($members[$key], $donors)]),
        };

        return is_object($value) ? (object) $members : array_values($members);
    }

    /** @return array{int|string, mixed} Some member from anywhere in the donors. */
    private function graft(array $donors): array
    {
        $members = $donors === [] ? [$this->random->string() => $this->random->value(2)] : $donors;
        do {
            $key = $this->random->pick(array_keys($members));
            $part = $members[$key];
            $members = is_array($part) || is_object($part) ? (array) $part : [];
        } while ($members !== [] && $this->random->random->getInt(0, 3) > 0);

        return [$key, $part];
    }
}
