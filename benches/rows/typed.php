<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Tools whose schemas come from their types.

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** @param \Closure(MarkedApp): string $script */
$behindNginx = static function (\Closure $script): Outcome {
    $app = new MarkedApp();
    $serve = static fn(string $script): HttpLoad => new HttpLoad(WebServer::fastCgi(new App($script, ini: [
        'opcache.file_update_protection' => '0',
    ])));
    [$roxy, $plain] = [$serve($script($app)), $serve($app->plain())];
    Race::checkReplies($roxy->reply(), $plain->reply());

    return $roxy->against($plain, target: 0.8);
};

return [
    // The baseline is roxy's own array form.
    'typed_add' => static function (): Outcome {
        $typed = (new Server())->register(new class {
            #[AsTool]
            public function add(int|float $a, int|float $b): string
            {
                return (string) ($a + $b);
            }
        });
        $untyped = (new Server())->tool(
            'add',
            'Add two numbers',
            Catalog::ADD_SCHEMA,
            static fn(array $arguments): string => (string) ($arguments['a'] + $arguments['b']),
        );
        $json = Workload::request('tools/call', Workload::ADD);
        Race::checkReplies($typed->handleRaw($json), $untyped->handleRaw($json));
        [$time, $baseline] = Race::time(
            static fn(): string => $typed->handleRaw($json),
            static fn(): string => $untyped->handleRaw($json),
        );

        return new Outcome(
            Outcome::duration($time),
            Outcome::duration($baseline),
            sprintf('%.2fx the time', $time / $baseline),
            '<= 1.3x',
            ($time / $baseline) <= 1.3,
        );
    },

    // Both sides send the data and its copy as text. roxy checks the rows on the way in and on the way out.
    'typed_rows' => static function (): Outcome {
        $tools = new class {
            /**
             * @param list<Row> $rows
             * @return array{rows: list<Row>}
             */
            #[AsTool]
            public function work(array $rows): array
            {
                return ['rows' => $rows];
            }
        };
        $server = (new Server())->register($tools);
        $handlers = [
            'work' => static function (array $arguments) use ($tools): array {
                $rows = [];
                foreach ($arguments['rows'] as $row) {
                    $rows[] = new Row($row['id'], $row['sku'], $row['name'], $row['price'], $row['tags']);
                }
                $data = $tools->work($rows);

                return [
                    'resultType' => 'complete',
                    'content' => [['type' => 'text', 'text' => \json_encode($data, Plain::FLAGS)]],
                    'structuredContent' => $data,
                    '_meta' => Plain::META,
                ];
            },
        ];
        $json = Workload::call(Workload::rows(1000));

        return Race::againstPlain(
            static fn(): string => $server->handleRaw($json),
            static fn(): string => Plain::result($handlers, $json),
            target: 1.5,
        );
    },

    'typed_fpm_registered' => static fn(): Outcome => $behindNginx(
        static fn(MarkedApp $app): string => $app->registering(),
    ),

    'typed_fpm_discovered' => static fn(): Outcome => $behindNginx(
        static fn(MarkedApp $app): string => $app->discovering(),
    ),
];
