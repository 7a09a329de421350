<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

/** A valid message for each method in each dialect, for the fuzzer to start from. */
final class Messages
{
    private const CALL = ['name' => 'tool', 'arguments' => ['value' => [1, 2], 'region' => 'eu']];

    /** @return list<\stdClass> */
    public static function all(): array
    {
        $capabilities = (array) Json::decodeObjects(Client::EVERY_CAPABILITY)
        + ['extensions' => ['io.modelcontextprotocol/tasks' => (object) []]];
        $meta = [
            'io.modelcontextprotocol/protocolVersion' => Route::STATELESS,
            'io.modelcontextprotocol/clientCapabilities' => $capabilities,
            'io.modelcontextprotocol/clientInfo' => Client::INFO,
            'io.modelcontextprotocol/logLevel' => 'debug',
            'progressToken' => 1,
            'baggage' => 'a=b',
        ];
        $texts = [
            Json::message('initialize', [
                'protocolVersion' => '2025-06-18',
                'capabilities' => $capabilities,
                'clientInfo' => Client::INFO,
            ]),
            Json::message('notifications/initialized', id: null),
            Json::message('notifications/cancelled', ['requestId' => 'other'], id: null),
            '{"jsonrpc":"2.0","id":"asked","result":{"action":"decline"}}',
            '{"jsonrpc":"2.0","id":5,"error":{"code":-1,"message":"No."}}',
            Json::envelope('tools/call', [
                'name' => 'ask',
                'elicitation_results' => [['name' => 'Ada']],
                'context' => null,
            ]),
            Json::envelope('elicitation_cancelled', ['name' => 'ask', 'action' => 'cancel']),
        ];
        foreach (self::requests() as [$method, $params]) {
            $texts[] = Json::message($method, (object) $params);
            $texts[] = Json::message($method, [...$params, '_meta' => $meta], 'id');
            $texts[] = Json::envelope($method, $params);
        }

        return array_map(Json::decodeObjects(...), $texts);
    }

    /** @return list<array{string, array}> */
    private static function requests(): array
    {
        $complete = static fn(array $ref, string $name): array => [
            'ref' => $ref,
            'argument' => ['name' => $name, 'value' => 'A'],
            'context' => ['arguments' => ['q' => '1']],
        ];

        return [
            ['ping', []],
            ['server/discover', []],
            ['tools/list', []],
            ['resources/list', ['cursor' => 'MQ']],
            ['resources/templates/list', []],
            ['prompts/list', []],
            ['tools/call', self::CALL],
            ['tools/call', [...self::CALL, 'arguments' => ['value' => '["1",2.0]', 'region' => null]]],
            [
                'tools/call',
                [
                    'name' => 'typed',
                    'arguments' => [
                        'line' => ['sku' => 'ab', 'colour' => 'red'],
                        'at' => '2026-01-31T09:30:00.5+01:00',
                    ],
                ],
            ],
            ['tools/call', ['name' => 'ask', 'inputResponses' => ['name' => Conversation::accept(['name' => 'Ada'])]]],
            ['tools/call', ['name' => 'one', 'arguments' => ['one' => 1]]],
            ['tools/call', ['name' => 'task']],
            ['tools/call', ['name' => 'search_tools', 'arguments' => ['query' => 'a tool that asks']]],
            ['tools/call', ['name' => 'call_tool', 'arguments' => ['name' => 'one', 'arguments' => ['one' => 1]]]],
            ['tasks/get', ['taskId' => 'unknown']],
            ['tasks/update', ['taskId' => 'unknown', 'inputResponses' => ['name' => Conversation::accept([])]]],
            ['tasks/cancel', ['taskId' => 'unknown']],
            ['resources/read', ['uri' => 'app://resource']],
            ['resources/read', ['uri' => 'app://files/a/%C3%A9?q=1']],
            ['resources/subscribe', ['uri' => 'app://resource']],
            ['resources/unsubscribe', ['uri' => 'app://resource']],
            [
                'subscriptions/listen',
                ['notifications' => ['toolsListChanged' => true, 'resourceSubscriptions' => ['app://resource']]],
            ],
            ['prompts/get', ['name' => 'prompt', 'arguments' => ['who' => 'Ada']]],
            ['completion/complete', $complete(['type' => 'ref/prompt', 'name' => 'prompt'], 'who')],
            ['completion/complete', $complete(['type' => 'ref/resource', 'uri' => 'app://files/{+path}{?q}'], 'path')],
            ['logging/setLevel', ['level' => 'info']],
            ['acme/echo', ['value' => 1]],
        ];
    }
}
