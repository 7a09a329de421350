<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Calls through handleRaw() on a server that is already built.

use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;

return [
    'add' => static function (): Outcome {
        $server = Workload::addServer();
        $handlers = Workload::plainAdd();
        $json = Workload::request('tools/call', Workload::ADD);

        return Race::againstPlain(
            static fn(): string => $server->handleRaw($json),
            static fn(): string => Plain::text($handlers, $json),
            target: 1.5,
        );
    },

    'import_rows' => static fn(): Outcome => Workload::raceStructured(
        Workload::ROWS_SCHEMA,
        Workload::call(Workload::rows(1000)),
        target: 2,
    ),

    'add_handshake' => static function (): Outcome {
        $server = Workload::addServer();
        $handlers = [
            'add' => static fn(array $arguments): array => [
                'content' => [['type' => 'text', 'text' => (string) ($arguments['a'] + $arguments['b'])]],
            ],
        ];
        $json = Workload::request('tools/call', Workload::ADD, Era::Handshake);

        return Race::againstPlain(
            static fn(): string => $server->handleRaw($json),
            static fn(): string => Plain::result($handlers, $json),
            target: 1,
        );
    },

    'add_envelope' => static function (): Outcome {
        $server = Workload::addServer();
        $handlers = Workload::plainAdd();
        $json = Json::encode([
            'session_id' => null,
            'request_id' => '9f1c2d3e-0000-4000-8000-123456789abc',
            'type' => 'call_tool',
            ...Workload::ADD,
        ]);
        $plain = static function () use ($handlers, $json): string {
            $request = \json_decode($json, true);

            return \json_encode([
                'content' => [['type' => 'text', 'text' => $handlers[$request['name']]($request['arguments'])]],
            ]);
        };

        return Race::againstPlain(static fn(): string => $server->handleRaw($json), $plain, target: 1);
    },

    // Plain PHP has no such failure, so the baseline of these two is roxy's own valid call.
    'invalid_add' => static fn(): Outcome => Refusal::race(
        Workload::structuredServer(Catalog::ADD_SCHEMA),
        ['a' => 'two', 'b' => 3],
        ['a' => 2, 'b' => 3],
    ),

    'invalid_last_row' => static function (): Outcome {
        $invalid = Workload::rows(1000);
        $invalid['rows'][999]['sku'] = 'unknown';

        return Refusal::race(Workload::structuredServer(Workload::ROWS_SCHEMA), $invalid, Workload::rows(1000));
    },
];
