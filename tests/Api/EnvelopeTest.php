<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\TestData;

/** The dialect of the roxy proxy. */
final class EnvelopeTest extends ApiTestCase
{
    public static function envelopeRoutes(): iterable
    {
        return Route::cross([Route::EnvelopeRaw, Route::EnvelopeHttp, Route::EnvelopeRun]);
    }

    /** @dataProvider envelopeRoutes */
    public function testBodiesCapturedFromTheProxy(Route $route): void
    {
        $bodies = file(TestData::path('proxy-envelopes.jsonl'), FILE_IGNORE_NEW_LINES);
        $form = [
            'type' => 'object',
            'properties' => ['class' => ['type' => 'string', 'enum' => ['economy', 'business']]],
        ];
        $book = static fn(array $arguments, CallContext $context): Result => (
            $context->hasElicitationResults()
                ? Result::text(
                    "{$context->firstElicitationResult()['class']} to {$context->elicitationContext['destination']}",
                )
                : Result::elicit('Which class?', $form, ['step' => 1, 'destination' => $arguments['destination']])
        );
        $server = $this
            ->server()
            ->tool('add', 'Sums', self::ANY_OBJECT, static fn(array $arguments) => Result::text(
                'Summed',
            )->withStructured(['sum' => array_sum($arguments)]))
            ->tool('book_flight', 'Books', self::ANY_OBJECT, $book);

        // Each body gets a question of its own, since one is answered only once.
        $withSeal = static fn(string $body): string => str_replace(
            '{"destination":"Oslo","step":1}',
            Json::encode($route->deliver($server, $bodies[2])->at('elicit', 'context')),
            $body,
        );
        [$discover, $sum, $ask, $booked, $cancelled, $declined, $otherAsk] = array_map(
            static fn(string $body): Reply => $route->deliver($server, $withSeal($body)),
            $bodies,
        );

        self::assertSame(['add', 'book_flight'], array_column($discover->at('tools'), 'name'));
        self::assertSameJson(
            '{"content":[{"type":"text","text":"Summed"}],"structured_content":{"sum":5}}',
            $sum->body,
        );
        self::assertSame(['Which class?', $form], [$ask->at('elicit', 'message'), $ask->at('elicit', 'schema')]);
        self::assertSame('business to Oslo', $booked->text());
        self::assertSame(['{"content":[]}', '{"content":[]}'], [$cancelled->body, $declined->body]);
        self::assertSame('Which class?', $otherAsk->at('elicit', 'message'));
        // The captured context is plain, which makes it a forgery here.
        $route->deliver($server, $bodies[3])->error(400);
    }

    /** @dataProvider envelopeRoutes */
    public function testDiscoverUsesSnakeCase(Route $route): void
    {
        $handler = static fn() => null;
        $server = $this
            ->server()
            ->tool('tool', 'Does', ['properties' => []], $handler, 'Tool', self::ANY_OBJECT)
            ->resource('app://a', 'a', $handler, 'A', 'Holds', 'text/plain')
            ->prompt('prompt', $handler, 'Prompt', 'Says', [new PromptArgument('who', 'Who', 'Whom', true)]);

        self::assertSameJson(
            [
                'tools' => [[
                    'name' => 'tool',
                    'title' => 'Tool',
                    'description' => 'Does',
                    'input_schema' => ['type' => 'object', 'properties' => new \stdClass()],
                    'output_schema' => self::ANY_OBJECT,
                ]],
                'resources' => [[
                    'uri' => 'app://a',
                    'name' => 'a',
                    'title' => 'A',
                    'description' => 'Holds',
                    'mime_type' => 'text/plain',
                ]],
                'prompts' => [[
                    'name' => 'prompt',
                    'title' => 'Prompt',
                    'description' => 'Says',
                    'arguments' => [['name' => 'who', 'title' => 'Who', 'description' => 'Whom', 'required' => true]],
                ]],
            ],
            (new Client($server, $route))->request('discover')->body,
        );
    }

    public function testAnEmptyServerHasThreeEmptyLists(): void
    {
        self::assertSameJson(
            '{"tools":[],"resources":[],"prompts":[]}',
            $this->server()->handleRaw('{"type":"discover"}'),
        );
    }

    /**
     * @testWith ["{\"type\":\"dance\"}", 400]
     *           ["{\"type\":7}", 400]
     *           ["{\"type\":\"call_tool\"}", 400]
     *           ["{\"type\":\"call_tool\",\"name\":7}", 400]
     *           ["{\"type\":\"call_tool\",\"name\":\"tool\",\"arguments\":7}", 400]
     *           ["{\"type\":\"call_tool\",\"name\":\"tool\",\"elicitation_results\":7}", 400]
     *           ["{\"type\":\"read_resource\"}", 400]
     *           ["{\"type\":\"get_prompt\"}", 400]
     *           ["{\"type\":\"call_tool\",\"name\":\"missing\"}", 404]
     */
    public function testAnErrorTravelsWithStatus200(string $body, int $code): void
    {
        $reply = $this->serve(static fn() => 'ok', Route::EnvelopeHttp)->send($body);

        self::assertSame(['error'], array_keys($reply->at()));
        self::assertNotSame('', $reply->error($code));
        self::assertSame(200, $reply->http->status);
    }

    /**
     * @testWith ["2026-07-28"]
     *           ["2025-06-18"]
     *           ["2099-01-01"]
     */
    public function testHeadersThatTheProxyForwardsAreIgnored(string $version): void
    {
        $client = $this->serve(static fn() => 'ok', Route::EnvelopeHttp);
        $client->headers = ['MCP-Protocol-Version' => $version, 'Mcp-Session-Id' => 'from-the-proxy'];

        self::assertSame('{"content":[{"type":"text","text":"ok"}]}', $client->callTool()->body);
    }

    public function testAMessageWithJsonrpcIsNoEnvelope(): void
    {
        $reply = $this->server()->handleRaw('{"type":"discover","jsonrpc":"2.0","id":1,"method":"ping"}');

        self::assertSameJson('{"jsonrpc":"2.0","id":1,"result":{}}', $reply);
    }
}
