<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Content\Message;
use Petstack\Roxy\Content\TextContent;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Suit;

/** One handler asks for input in the same way, whatever the client speaks. */
final class AskTest extends ApiTestCase
{
    private const MCP = [Route::Raw, Route::Http, Route::Run, Route::HandshakeHttp];

    private const SAMPLED = [
        'role' => 'assistant',
        'content' => ['type' => 'text', 'text' => 'Paris'],
        'model' => 'small',
    ];

    private const ROOTS = [['uri' => 'file:///project', 'name' => 'Project']];

    /** @var list<CallContext> */
    private array $rounds = [];

    public static function routesWithForms(): iterable
    {
        return Route::cross([
            ...self::MCP,
            Route::June2025,
            Route::EnvelopeRaw,
            Route::EnvelopeHttp,
            Route::EnvelopeRun,
        ]);
    }

    /** @dataProvider routesWithForms */
    public function testRoundsKeepTheirAnswersAndContext(Route $route): void
    {
        $state = ['step' => 1, 'price' => 9.5, 'suit' => Suit::Hearts, 'empty' => new \stdClass()];
        $client = $this->serveAsks(
            $route,
            Result::elicit('Yours?', self::NAME_FORM, $state),
            Result::elicit('Theirs?', self::NAME_FORM, 'second', 'friend'),
        );
        $conversation = new Conversation($client, [self::named('Ada'), self::named('Bob')]);

        self::assertSame('done', $conversation->request()->text());

        $asked = array_column($conversation->asked, 'params');
        self::assertSame([['Yours?', 'Theirs?'], self::NAME_FORM], [
            array_column($asked, 'message'),
            $asked[0]['requestedSchema'],
        ]);
        self::assertSame(
            [null, Json::decode(Json::encode($state)), 'second'],
            array_column($this->rounds, 'elicitationContext'),
        );
        self::assertSame(
            [null, [['name' => 'Ada']], [['name' => 'Ada'], ['name' => 'Bob']]],
            array_column($this->rounds, 'elicitationResults'),
        );
        self::assertSame([null, ['name' => 'Bob']], [
            $this->rounds[1]->answer('friend'),
            $this->rounds[2]->answer('friend'),
        ]);
        self::assertCount(
            1,
            array_unique(array_map(static fn(CallContext $context) => $context->exchangeId(), $this->rounds)),
        );
    }

    /** @dataProvider routesWithForms */
    public function testAnInvalidAnswerIsAskedForAgain(Route $route): void
    {
        $conversation = new Conversation($this->serveAsks($route, self::form()), [
            Conversation::accept(['name' => 7]),
            Conversation::accept([]),
            self::named('Ada'),
        ]);

        self::assertSame('done', $conversation->request()->text());
        self::assertSame([null, [['name' => 'Ada']]], array_column($this->rounds, 'elicitationResults'));
    }

    public static function kinds(): iterable
    {
        $message = static fn(string $role, string $text): array => [
            'role' => $role,
            'content' => ['type' => 'text', 'text' => $text],
        ];
        $url = ['mode' => 'url', 'message' => 'Pay', 'url' => 'https://pay.example.test/7'];

        return Route::cross(self::MCP, [
            'a URL' => [
                Result::elicitUrl('Pay', $url['url'], key: 'key'),
                ['elicitation/create' => $url],
                ['action' => 'accept'],
                [],
            ],
            'a form with no fields' => [
                Result::elicit('Sure?', ['type' => 'object', 'properties' => []], key: 'key'),
                ['elicitation/create' => ['message' => 'Sure?']],
                ['action' => 'accept'],
                [],
            ],
            'a sample' => [
                Result::sample('Capital?', 50, key: 'key'),
                ['sampling/createMessage' => ['messages' => [$message('user', 'Capital?')], 'maxTokens' => 50]],
                self::SAMPLED,
                self::SAMPLED,
            ],
            'a sampled dialogue' => [
                Result::sample(
                    [new TextContent('a'), Message::assistant('b'), $message('user', 'c')],
                    50,
                    'Be brief.',
                    ['temperature' => 0.5],
                    key: 'key',
                ),
                [
                    'sampling/createMessage' => [
                        'messages' => [$message('user', 'a'), $message('assistant', 'b'), $message('user', 'c')],
                        'systemPrompt' => 'Be brief.',
                        'temperature' => 0.5,
                    ],
                ],
                self::SAMPLED,
                self::SAMPLED,
            ],
            'roots' => [Result::roots(key: 'key'), ['roots/list' => []], ['roots' => self::ROOTS], self::ROOTS],
        ]);
    }

    /** @dataProvider kinds */
    public function testEachKindOfAsk(Route $route, Result $ask, array $request, array $response, array $answer): void
    {
        [$method, $params] = [key($request), current($request)];
        $conversation = new Conversation($this->serveAsks($route, $ask), [$response]);

        self::assertSame('done', $conversation->request()->text());
        self::assertSame($method, $conversation->asked[0]['method']);
        self::assertSameJson($params, array_intersect_key($conversation->asked[0]['params'] ?? [], $params));
        self::assertSame($answer, $this->rounds[1]->answer('key'));
    }

    public static function everyCall(): iterable
    {
        return Route::cross(self::MCP, self::calls());
    }

    /** @dataProvider everyCall */
    public function testSeveralAsksShareOneRound(Route $route, string $method, array $params): void
    {
        $ask = Result::ask([
            'who' => self::form(),
            Result::sample('Capital?', 50, key: 'city'),
            'where' => Result::roots(),
        ], 'shared');
        $conversation = new Conversation($this->serveAsks($route, $ask), [
            self::named('Ada'),
            self::SAMPLED,
            ['roots' => self::ROOTS],
        ]);

        self::assertSame('done', $conversation->request($method, $params)->text());
        self::assertSame([null, 'shared'], array_column($this->rounds, 'elicitationContext'));
        self::assertSame(
            [['name' => 'Ada'], self::SAMPLED, self::ROOTS],
            array_map($this->rounds[1]->answer(...), ['who', 'city', 'where']),
        );
        self::assertSame([['name' => 'Ada']], $this->rounds[1]->elicitationResults);
    }

    /** @dataProvider everyCall */
    public function testDecliningOrCancellingEndsTheCall(Route $route, string $method, array $params): void
    {
        foreach (['decline' => 'declin', 'cancel' => 'cancel'] as $action => $word) {
            $this->rounds = [];
            $reply = (new Conversation($this->serveAsks($route, self::form()), [[
                'action' => $action,
            ]]))->request($method, $params);

            self::assertMentions(
                $method === 'tools/call' ? $reply->toolError() : $reply->at('error', 'message'),
                $word,
            );
            self::assertCount(1, $this->rounds);
        }
    }

    public static function undeclared(): iterable
    {
        return Route::cross(self::MCP, [
            'a form' => [self::form(), '{}', 'elicitation'],
            'a form, of a client with only URLs' => [self::form(), '{"elicitation":{"url":{}}}', 'elicitation'],
            'a URL, of a client with only forms' => [
                Result::elicitUrl('Pay', 'https://pay.example.test'),
                '{"elicitation":{}}',
                'elicitation',
            ],
            'a sample' => [Result::sample('Capital?', 50), '{"elicitation":{}}', 'sampling'],
            'a sample with tools' => [Result::sample('Capital?', 50, options: [
                    'tools' => [['name' => 'map', 'inputSchema' => self::ANY_OBJECT]],
                ]), '{"sampling":{}}', 'sampling'],
            'one of several' => [Result::ask([self::form(), Result::roots()]), '{"elicitation":{}}', 'roots'],
        ]);
    }

    /** @dataProvider undeclared */
    public function testAClientIsNeverAskedForWhatItDidNotDeclare(
        Route $route,
        Result $ask,
        string $declared,
        string $missing,
    ): void {
        $reply = (new Client($this->serveAsks($route, $ask)->server, $route, $declared))->callTool();

        self::assertSame([], $reply->events);
        if (!$route->isStateless()) {
            self::assertMentions($reply->toolError(), $missing);

            return;
        }
        $reply->error(-32021);
        self::assertSame([[$missing], 400], [
            array_keys($reply->at('error', 'data', 'requiredCapabilities')),
            $reply->http->status ?? 400,
        ]);
    }

    public function testARevisionOrDialectThatLacksAnAskGivesAClearError(): void
    {
        $url = Result::elicitUrl('Pay', 'https://pay.example.test');
        $cases = [
            [Route::HandshakeRaw, self::form(), 'handleHttp'],
            [Route::March2025, self::form(), 'elicitation'],
            [Route::June2025, $url, 'url'],
            [Route::EnvelopeRaw, Result::roots(), 'roots'],
        ];

        foreach ($cases as [$route, $ask, $word]) {
            $this->rounds = [];
            self::assertMentions($this->serveAsks($route, $ask)->callTool()->toolError(null), $word);
        }
    }

    public function testAContextThatCannotBeEncodedFailsTheCall(): void
    {
        $this
            ->serve(static fn() => Result::roots(NAN))
            ->callTool()
            ->internalError();
    }

    public function testOneKeyCannotBeAskedTwiceInARound(): void
    {
        $this
            ->serve(static fn() => Result::ask([Result::roots(key: 'same'), Result::roots(key: 'same')]))
            ->callTool()
            ->internalError();

        self::assertMentions($this->log->text(), 'same');
    }

    private static function form(): Result
    {
        return Result::elicit('Name?', self::NAME_FORM);
    }

    private static function named(string $name): array
    {
        return Conversation::accept(['name' => $name]);
    }

    /** A handler that makes each ask in turn, then says "done". */
    private function serveAsks(Route $route, Result ...$asks): Client
    {
        return $this->serve(function (array|string $input, CallContext $context) use ($asks): Result {
            $this->rounds[] = $context;

            return $asks[count($this->rounds) - 1] ?? Result::text('done');
        }, $route);
    }
}
