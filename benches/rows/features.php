<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Parts of the protocol beyond a plain tool call.

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Content\ImageContent;
use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

return [
    'handle_http' => static function (): Outcome {
        $server = Workload::addServer();
        $handlers = Workload::plainAdd();
        $json = Workload::request('tools/call', Workload::ADD);
        $headers = ['Host' => 'mcp.example', ...Workload::addHeaders()];

        return Race::againstPlain(
            static fn(): string => (string) $server->handleHttp(new HttpRequest('POST', $headers, $json))->body,
            static fn(): string => Plain::text($handlers, $json),
            target: 1,
        );
    },

    // The last of them is read. Plain PHP matches all with one expression, as the fastest routers do.
    'templates_500' => static function (): Outcome {
        $server = new Server();
        $handlers = [];
        $branches = [];
        for ($table = 0; $table < 500; $table++) {
            $server->resourceTemplate(
                "db://table{$table}/rows/{id}",
                "table{$table}",
                static fn(string $uri, array $variables, CallContext $context): Result => Result::text(
                    "Row {$variables['id']}",
                ),
                mimeType: 'text/plain',
            );
            $handlers[] = static fn(string $id): string => "Row {$id}";
            $branches[] = "{$table}/rows/([^/]+)(*:{$table})";
        }
        $pattern = '~^db://table(?|' . implode('|', $branches) . ')$~';
        $json = Workload::request('resources/read', ['uri' => 'db://table499/rows/42']);
        $plain = static function () use ($handlers, $pattern, $json): string {
            $request = \json_decode($json, true);
            \preg_match($pattern, $request['params']['uri'], $match);
            $contents = [[
                'uri' => $match[0],
                'mimeType' => 'text/plain',
                'text' => $handlers[$match['MARK']](\rawurldecode($match[1])),
            ]];
            $result = [
                'resultType' => 'complete',
                'contents' => $contents,
                'ttlMs' => 0,
                'cacheScope' => 'private',
                '_meta' => Plain::META,
            ];

            return \json_encode(['jsonrpc' => '2.0', 'id' => $request['id'], 'result' => $result], Plain::FLAGS);
        };

        return Race::againstPlain(static fn(): string => $server->handleRaw($json), $plain, target: 1);
    },

    'image_5mb' => static function (): Outcome {
        $image = random_bytes(5_000_000);
        $server = (new Server())->tool(
            'work',
            'Draws',
            ['type' => 'object'],
            static fn(): Result => Result::content(new ImageContent($image, 'image/png')),
        );
        $handlers = [
            'work' => static fn(): array => [
                'resultType' => 'complete',
                'content' => [['type' => 'image', 'data' => \base64_encode($image), 'mimeType' => 'image/png']],
                '_meta' => Plain::META,
            ],
        ];
        $json = Workload::call(['size' => 'large']);

        return Race::againstPlain(
            static fn(): string => $server->handleRaw($json),
            static fn(): string => Plain::result($handlers, $json),
            target: 1,
        );
    },

    'elicitation_round' => Elicitation::race(...),
];
