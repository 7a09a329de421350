<?php

declare(strict_types=1);

// Usage: php laravel.php MIDDLEWARE
// Races two routes of one Laravel application, which has 100 marked tools and cached routes and configuration.

use Petstack\Roxy\Benches\HttpLoad;
use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\Site;

require __DIR__ . '/autoload.php';

$files = [
    'routes/web.php' => '<?php',
    'routes/api.php' => '<?php',
    'app/Http/EmptyController.php' => <<<'PHP'
        <?php namespace App\Http;
        class EmptyController {
            public function __invoke() {
                return new \Illuminate\Http\Response('{"id":1,"result":{"content":[{"type":"text","text":"5"}]}}');
            }
        }
        PHP,
    // The load has one path, so the host tells the routes apart.
    'routes/bench.php' => <<<PHP
        <?php
        Route::middleware(array_filter(['api', '{$argv[1]}']))->group(function () {
            Route::domain('roxy.test')->group(fn () => Route::mcp('/mcp', public: true));
            Route::domain('empty.test')->post('/mcp', App\\Http\\EmptyController::class);
        });
        PHP,
];
for ($class = 0; $class < 20; $class++) {
    $methods = array_map(
        static fn(int $number): string => (
            '/** Adds two numbers. */ #[AsTool] public function '
            . ($number === 99 ? 'add' : "tool{$number}")
            . '(int $a, int $b): string { return (string) ($a + $b); }'
        ),
        range($class * 5, ($class * 5) + 4),
    );
    $files["app/Tools/Tools{$class}.php"] =
        "<?php namespace App\\Tools; use Petstack\\Roxy\\Attribute\\AsTool; class Tools{$class} {"
        . implode("\n", $methods)
        . '}';
}
$files['config/roxy.php'] = "<?php return ['servers' => ['default' => ['discover' => app_path('Tools')]]];";

$site = new Site(Framework::Laravel, $files);
$site->write('bootstrap/app.php', str_replace(
    'withRouting(',
    "withRouting(then: fn () => require __DIR__ . '/../routes/bench.php', ",
    file_get_contents("{$site->root}/bootstrap/app.php"),
));
$site->optimize();
$load = static fn(string $host): HttpLoad => new HttpLoad($site->web(), [
    'Host' => $host,
    'Authorization' => 'Bearer ada-token',
]);

echo json_encode($load('roxy.test')->against($load('empty.test'), target: 0.9)), "\n";
