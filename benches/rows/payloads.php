<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Kinds of data that a fast path for ASCII rows could neglect. Each goes in and comes back.

$echo = static fn(array $schema, mixed $value): Outcome => Workload::raceStructured(
    ['type' => 'object', 'properties' => ['value' => $schema]],
    Workload::call(['value' => $value]),
    target: 1,
);
$strings = ['type' => 'array', 'items' => ['type' => 'string']];
$international = array_fill(0, 1000, 'Grüße aus Köln, привет, こんにちは世界 🌍');

return [
    'non_ascii' => static fn(): Outcome => $echo($strings, $international),

    // As Python's clients send it: \uXXXX for all but ASCII.
    'unicode_escapes' => static fn(): Outcome => Workload::raceStructured(
        ['type' => 'object', 'properties' => ['value' => $strings]],
        (string) json_encode(json_decode(Workload::call(['value' => $international]))),
        target: 1,
    ),

    'escaped_text' => static fn(): Outcome => $echo($strings, array_fill(
        0,
        1000,
        "if (\$a) {\n\techo \"C:\\temp\\\";\r\n}\n",
    )),

    'floats' => static fn(): Outcome => $echo(
        ['type' => 'array', 'items' => ['type' => 'number']],
        array_map(sin(...), range(1, 10_000)),
    ),

    'deep_objects' => static function (): Outcome {
        $node = ['type' => 'object', 'properties' => ['depth' => ['type' => 'integer'], 'child' => ['$ref' => '#']]];
        $nest = static fn(array $child, int $depth): array => ['depth' => $depth, 'child' => $child];

        return Workload::raceStructured($node, Workload::call(array_reduce(range(1, 100), $nest, [
            'depth' => 0,
        ])), target: 1);
    },

    'string_5mb' => static fn(): Outcome => $echo(
        ['type' => 'string'],
        str_repeat("A line of a long report, fifty bytes with its end\n", 100_000),
    ),

    'object_results' => static function (): Outcome {
        $product = static fn(array $row): object => new class(...$row) {
            /** @param list<string> $tags */
            public function __construct(
                public int $id,
                public string $sku,
                public string $name,
                public float $price,
                public array $tags,
            ) {}
        };

        return Workload::raceStructured(
            ['type' => 'object'],
            Workload::call(['page' => 1]),
            target: 1,
            data: ['rows' => array_map($product, Workload::rows(1000)['rows'])],
        );
    },
];
