<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Ten times the input must cost about ten times as much. The baseline is roxy on the smaller input.

/** @param \Closure(int): \Closure $workOfSize */
$tenfold = static function (\Closure $workOfSize, int $size): Outcome {
    [$large, $small] = Race::time($workOfSize($size * 10), $workOfSize($size));

    // The allowance over ten is for the larger input falling out of the processor's caches.
    return new Outcome(
        Outcome::duration($large),
        Outcome::duration($small),
        sprintf('%.1fx cost', $large / $small),
        '<= 15x',
        ($large / $small) <= 15,
    );
};

/** @param \Closure(int): array<string, mixed> $argumentsOfSize */
$echo = static fn(array $schema, \Closure $argumentsOfSize, int $size): Outcome => $tenfold(
    static fn(int $size): \Closure => Workload::checkedCaller(
        Workload::structuredServer($schema),
        $argumentsOfSize($size),
    ),
    $size,
);

return [
    'tenfold_rows' => static fn(): Outcome => $echo(Workload::ROWS_SCHEMA, Workload::rows(...), 1000),

    'tenfold_keys' => static fn(): Outcome => $echo(
        ['type' => 'object', 'additionalProperties' => ['type' => 'integer']],
        static fn(int $size): array => array_flip(array_map(
            static fn(int $key): string => "key{$key}",
            range(1, $size),
        )),
        2000,
    ),

    'tenfold_unique_items' => static fn(): Outcome => $echo(
        ['type' => 'object', 'properties' => ['rows' => ['type' => 'array', 'uniqueItems' => true]]],
        Workload::rows(...),
        500,
    ),

    'tenfold_tools' => static fn(): Outcome => $tenfold(static function (int $size): \Closure {
        $code = new CatalogCode($size);
        $list = $code->compile("{$code->roxyServer()}->handleRaw(\$json)", Workload::request('tools/list'));
        if (count(json_decode($list())->result->tools ?? []) !== $size) {
            throw new \RuntimeException('tools are missing from the list');
        }

        return $list;
    }, 200),
];
