<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\RandomJson;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/** Valid messages, damaged at seeded random places. */
final class MutatedMessageTest extends ApiTestCase
{
    private const ROUNDS = 6000;

    public function testMessagesWithMutatedBytesGetAWellFormedReply(): void
    {
        $random = new RandomJson(6);
        $server = $this->mutationTarget();
        for ($round = 0; $round < self::ROUNDS; $round++) {
            $body = $random->pick(self::messages());
            $noise = $random->pick([
                '',
                '"',
                '\\',
                '{',
                '}',
                '[',
                ']',
                ',',
                ':',
                '0',
                '-',
                "\0",
                "\xff",
                $random->random->getBytes(2),
            ]);
            $body = substr_replace(
                $body,
                $noise,
                $random->random->getInt(0, strlen($body)),
                $random->pick([0, 1, 1, 5, 1000]),
            );

            $reply = $this->assertAnswered($server, $body);

            json_decode($body, associative: true);
            if (json_last_error() !== JSON_ERROR_NONE) {
                self::assertContains($reply->at('error', 'code'), [-32700, 400], $body);
            }
        }
    }

    public function testMessagesWithAReplacedValueGetAWellFormedReply(): void
    {
        $random = new RandomJson(7);
        $server = $this->mutationTarget();
        for ($round = 0; $round < self::ROUNDS; $round++) {
            $message = Json::decodeObjects($random->pick(self::messages()));
            $parent = $message;
            $key = $random->pick(array_keys((array) $parent));
            while (is_object($parent->{$key}) && (array) $parent->{$key} !== [] && $random->random->getInt(0, 4) > 0) {
                $parent = $parent->{$key};
                $key = $random->pick(array_keys((array) $parent));
            }
            $parent->{$key} = $random->value(2);

            $reply = $this->assertAnswered($server, Json::encode($message));

            if (($message->id ?? null) === 1) {
                self::assertSame(1, $reply->at('id'));
            }
        }
    }

    private function assertAnswered(Server $server, string $body): Reply
    {
        $raw = Route::Raw->deliver($server, $body);
        foreach ([$raw, Route::Http->deliver($server, $body)] as $reply) {
            if ($reply->body === '') {
                self::assertArrayNotHasKey('id', Json::decode($body), $body);
                continue;
            }
            $outcomes = array_intersect_key($reply->at(), array_flip([
                'result',
                'error',
                'content',
                'tools',
                'elicit',
            ]));
            self::assertCount(1, $outcomes, "{$body}\n{$reply->body}");
            self::assertNotContains($reply->at('error', 'code'), [-32603, 500], "{$body}\n{$this->log->text()}");
        }

        return $raw;
    }

    private function mutationTarget(): Server
    {
        $run = static fn() => 'ok';

        return $this
            ->serveSchema(self::holding(['type' => 'array', 'items' => ['type' => 'integer']]), pageSize: 1)
            ->server
            ->resourceTemplate('app://{+path}{?q}', 'files', $run)
            ->prompt(
                'prompt',
                $run,
                arguments: [new PromptArgument('who', required: true)],
                completions: ['who' => ['Ada']],
            );
    }

    /** @return list<string> */
    private static function messages(): array
    {
        $capabilities = Json::raw(Client::EVERY_CAPABILITY);
        $meta = [
            'io.modelcontextprotocol/protocolVersion' => Route::STATELESS,
            'io.modelcontextprotocol/clientCapabilities' => $capabilities,
            'progressToken' => 1,
        ];

        return [
            Json::message('initialize', [
                'protocolVersion' => '2025-06-18',
                'capabilities' => $capabilities,
                'clientInfo' => Client::INFO,
            ]),
            Json::message('tools/call', ['name' => 'tool', 'arguments' => ['value' => [1, '2', 3.0], 'text' => "é\n"]]),
            Json::message('tools/call', [
                'name' => 'tool',
                'inputResponses' => ['a' => Conversation::accept(['b' => 1])],
                '_meta' => $meta,
            ]),
            Json::message('tools/list', ['cursor' => 'MQ']),
            Json::message('resources/read', ['uri' => 'app://a/%C3%A9?q=1']),
            Json::message('prompts/get', ['name' => 'prompt', 'arguments' => ['who' => 'Ada']]),
            Json::message('completion/complete', [
                'ref' => ['type' => 'ref/prompt', 'name' => 'prompt'],
                'argument' => ['name' => 'who', 'value' => 'A'],
            ]),
            '{"session_id":null,"request_id":"r","type":"call_tool","name":"tool","arguments":{"value":[1]},"elicitation_results":[{"a":1}],"context":null}',
        ];
    }
}
