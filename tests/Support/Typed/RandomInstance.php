<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

use Random\Randomizer;

/** Makes values that are valid under a derived schema, from the schema alone. */
final class RandomInstance
{
    private const DEEPEST = 6;

    public function __construct(
        private readonly Randomizer $random,
        private readonly array $root,
    ) {}

    public function of(array $schema, int $depth = 0): mixed
    {
        $choices = $schema['anyOf'] ?? $schema['enum'] ?? [null];
        $choice = $choices[$this->random->getInt(0, count($choices) - 1)];

        return match (array_key_first(array_intersect_key($schema, array_flip(['$ref', 'anyOf', 'enum'])))) {
            '$ref' => $this->of($this->root['$defs'][basename($schema['$ref'])], $depth),
            'anyOf' => $this->of($choice, $depth),
            'enum' => $choice,
            null => $this->ofType($schema, $depth + 1),
        };
    }

    private function ofType(array $schema, int $depth): mixed
    {
        $count = $depth > self::DEEPEST ? 0 : $this->random->getInt(0, 3);
        $number = $this->random->getInt($schema['minimum'] ?? -1000, $schema['maximum'] ?? 1000);
        $each = fn(array $schemas): array => array_map(fn(array $one): mixed => $this->of($one, $depth), $schemas);

        return match ($schema['format'] ?? $schema['type']) {
            'null' => null,
            'boolean' => $count > 1,
            'integer' => $count === 0 ? (float) $number : $number,
            'number' => $number / 4,
            'string' => str_repeat('é"', $count + ($schema['minLength'] ?? 0)),
            'date-time' => gmdate(DATE_RFC3339, $number * 1_000_003),
            'array' => $each($schema['prefixItems'] ?? array_fill(0, $count, $schema['items'])),
            'object' => (object) $each($this->members($schema, $count)),
        };
    }

    /** The schemas of the required members and of some others, in any order. */
    private function members(array $schema, int $others): array
    {
        $all = $schema['properties'] ?? array_fill_keys(['0', 'a', ''], $schema['additionalProperties']);
        $names = [
            ...($schema['required'] ?? []),
            ...array_slice($this->random->shuffleArray(array_keys($all)), 0, $others),
        ];

        return array_intersect_key(
            array_replace(array_flip($this->random->shuffleArray($names)), $all),
            array_flip($names),
        );
    }
}
