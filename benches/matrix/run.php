<?php

declare(strict_types=1);

// Usage: ROXY_EXTENSION=target/roxy.so php -d extension=target/roxy.so benches/matrix/run.php [FEATURE...]
// Times every feature through every entry point, one request at a time, with 50 items and with 500.

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\WebServer;

require dirname(__DIR__) . '/autoload.php';

const ITEMS = 50;

const ENTRY_POINTS = ['handleRaw()', 'handleHttp()', 'stdio', 'listen()', 'PHP-FPM'];

$tickets = static fn(int $size, mixed $hours = 1.5): array => [
    'tickets' => array_map(
        static fn(int $n): array => [
            'subject' => "Drucker {$n} meldet „Papierstau“",
            'priority' => ['low', 'high'][$n % 2],
            'hours' => $hours,
            'watchers' => ["desk{$n}@example.com"],
        ],
        range(1, $size),
    ),
];
$call = static fn(string $name, array $arguments): array => [
    'tools/call',
    ['name' => $name, 'arguments' => $arguments],
];

// Each gives a method, its params, and what the reply must hold.
$features = [
    'tool' => static fn(int $size): array => [...$call('file', $tickets($size)), "Drucker {$size} "],
    'typed' => static fn(int $size): array => [...$call('file_typed', $tickets($size)), "Drucker {$size} "],
    'repair' => static fn(int $size): array => [...$call('file', $tickets($size, '1.5')), '"hours":1.5'],
    'invalid' => static fn(int $size): array => [...$call('file', $tickets($size, 'soon')), 'Invalid arguments'],
    'middleware' => static fn(int $size): array => [...$call('file', $tickets($size)), "Drucker {$size} "],
    'question' => static fn(int $size): array => [...$call('confirm', $tickets($size)), '"requestState"'],
    'task' => static fn(int $size): array => [...$call('file', $tickets($size)), '"taskId"'],
    'progress' => static fn(): array => [
        'tools/call',
        ['name' => 'work', '_meta' => ['progressToken' => ITEMS]],
        '"Done"',
    ],
    'list' => static fn(int $size): array => ['tools/list', [], "close_ticket_{$size}\""],
    'search' => static fn(int $size): array => [
        ...$call('search_tools', ['query' => "close desk {$size}"]),
        "close_ticket_{$size}\"",
    ],
    'resource' => static fn(int $size): array => ['resources/read', ['uri' => 'desk://log'], "Zeile {$size}:"],
    'blob' => static fn(): array => ['resources/read', ['uri' => 'desk://scan'], '"blob":"iXNjYW4A'],
    'template' => static fn(int $size): array => [
        'resources/read',
        ['uri' => "desk{$size}://tickets/7?view=all"],
        '"Open"',
    ],
    'prompt' => static fn(int $size): array => ['prompts/get', ['name' => 'triage'], "Zeile {$size}:"],
    'completion' => static fn(): array => [
        'completion/complete',
        ['ref' => ['type' => 'ref/prompt', 'name' => 'triage'], 'argument' => ['name' => 'line', 'value' => 'Z']],
        'Zeile 1:',
    ],
    'method' => static fn(int $size): array => ['desk/import', $tickets($size), "Drucker {$size} "],
];

/**
 * @param array<string, string> $headers
 * @return \Closure(): string Sends the message, and gives the reply.
 */
$sender = static function (string $entry, string $feature, int $size, string $json, array $headers): \Closure {
    $app = new App(__DIR__ . '/serve.php', ['feature' => $feature, 'size' => $size], ['opcache.enable_cli' => '1']);
    if ($entry === 'stdio') {
        $process = $app->runCli();

        return static function () use ($app, $process, $json): string {
            $process->write("{$json}\n");
            do {
                $line = $process->readLine() ?? throw new \RuntimeException($app->log());
            } while (str_starts_with($line, '{"jsonrpc":"2.0","method"'));

            return $line;
        };
    }
    if (!str_starts_with($entry, 'handle')) {
        $web = $entry === 'listen()' ? WebServer::listen($app) : WebServer::fastCgi($app);

        return static fn(): string => $web->send($json, $headers)->body();
    }
    putenv("ROXY_FEATURE={$feature}");
    $build = require __DIR__ . '/server.php';
    $server = $build($size, "{$app->workspace->path}/state");

    return static function () use ($app, $entry, $server, $json, $headers): string {
        if ($entry === 'handleRaw()') {
            return $server->handleRaw($json);
        }
        $body = '';
        $request = new HttpRequest('POST', ['Content-Type' => 'application/json', ...$headers], $json);
        $server
            ->handleHttp($request)
            ->writeBody(static function (string $piece) use (&$body): void {
                $body .= $piece;
            });

        return $body === '' ? throw new \RuntimeException($app->log()) : $body;
    };
};

echo '| Feature | ', implode(' | ', ENTRY_POINTS), " |\n|", str_repeat('---|', count(ENTRY_POINTS) + 1), "\n";
foreach (array_intersect_key($features, $argc > 1 ? array_flip($argv) : $features) as $feature => $describe) {
    echo "| {$feature} |";
    foreach (ENTRY_POINTS as $entry) {
        $senders = [];
        foreach ([ITEMS, ITEMS * 10] as $size) {
            [$method, $params, $expected] = $describe($size);
            $extensions = $feature === 'task' ? ['io.modelcontextprotocol/tasks' => new \stdClass()] : [];
            $message = Era::Stateless->request(1, $method, $params, [
                'elicitation' => new \stdClass(),
                'extensions' => (object) $extensions,
            ]);
            $send = $sender($entry, $feature, $size, Json::encode($message), Era::Stateless->headers($message));
            $senders[] = $send;
            str_contains($send(), $expected) || throw new \RuntimeException("{$feature} lacks {$expected}: {$send()}");
        }
        [$usual, $tenfold] = Race::time(...$senders);
        printf(' %.0f µs, %.1f× |', $usual / 1e3, $tenfold / $usual);
    }
    echo "\n";
}
