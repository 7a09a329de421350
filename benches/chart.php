<?php

declare(strict_types=1);

// Usage: php benches/chart.php > docs/performance.svg
// Draws the main rows of docs/performance.md, so that the figures are written down only there.

const LABELS = [
    'add' => 'A small call, against plain PHP',
    'import_rows' => '1,000 rows, against plain PHP',
    'catalog_add' => 'Build 119 tools and call, against plain PHP',
    'catalog_list' => 'Build 119 tools and list, against plain PHP',
    'fpm_add' => 'Behind PHP-FPM, against plain PHP',
    'laravel_add' => 'In Laravel, against an empty route',
    'listen_add' => 'listen(), against rmcp',
    'stdio_pipelined' => 'stdio, against rmcp',
];

const LEFT = 290;

const PIXELS_PER_UNIT = 95;

const ROW_HEIGHT = 30;

$page = (string) file_get_contents(dirname(__DIR__) . '/docs/performance.md');
$bottom = 10 + (count(LABELS) * ROW_HEIGHT);
$height = $bottom + 45;
$baseline = LEFT + PIXELS_PER_UNIT;

echo <<<SVG
    <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {$height}" font-family="sans-serif" font-size="13" role="img">
    <title>roxy's speed as a multiple of each baseline's</title>
    <rect width="760" height="{$height}" fill="#fff"/>
    <path d="M{$baseline} 5V{$bottom}" stroke="#888" stroke-dasharray="3 3"/>

    SVG;
foreach (array_keys(LABELS) as $place => $row) {
    if (preg_match("/^\\| `{$row}` .*\\| ([\\d.]+)× \\| ≥ ([\\d.]+)×(, \\*\\*missed)?/mu", $page, $match) !== 1) {
        throw new RuntimeException("The page has no row {$row}.");
    }
    $top = 10 + ($place * ROW_HEIGHT);
    [$width, $target] = [(float) $match[1] * PIXELS_PER_UNIT, (float) $match[2] * PIXELS_PER_UNIT];
    printf('<text x="%d" y="%d" text-anchor="end">%s</text>', LEFT - 10, $top + 15, LABELS[$row]);
    printf(
        '<rect x="%d" y="%d" width="%d" height="20" fill="%s"/>',
        LEFT,
        $top,
        $width,
        count($match) > 3 ? '#e69f00' : '#56a0d3',
    );
    printf('<path d="M%d %dv26" stroke="#000" stroke-width="2"/>', LEFT + $target, $top - 3);
    printf(
        "<text x=\"%d\" y=\"%d\">%s×</text>\n",
        LEFT + max($width, $target, PIXELS_PER_UNIT) + 8,
        $top + 15,
        $match[1],
    );
}
printf(
    "<text x=\"380\" y=\"%d\" text-anchor=\"middle\" fill=\"#555\">%s</text>\n</svg>\n",
    $bottom + 25,
    'Speed over the baseline (dashed); longer is faster. A black mark is the target, and orange is a miss.',
);
