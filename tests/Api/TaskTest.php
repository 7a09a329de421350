<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Invocation;
use Petstack\Roxy\Principal;
use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Task;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tool;

/** Tasks on a queue, which here is an array that the test works through. */
final class TaskTest extends ApiTestCase
{
    private const EXTENSION = 'io.modelcontextprotocol/tasks';
    private const CAPABLE = '{"elicitation":{},"roots":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}';
    private const TOKENS = [
        'ada' => 'ada-0123456789abcdef',
        'reader' => 'reader-0123456789abcdef',
        'bob' => 'bob-0123456789abcdef',
    ];

    /** @var list<string> */
    private array $queue = [];

    public static function statelessRoutes(): iterable
    {
        return Route::cross([Route::Raw, Route::Http, Route::Run]);
    }

    /** @dataProvider statelessRoutes */
    public function testATaskGivesWhatTheCallWouldHave(Route $route): void
    {
        $data = static fn(array $arguments): array => ['got' => $arguments, 'none' => new \stdClass()];
        $client = $this->client($data, route: $route, tool: ['inputSchema' => self::holding(['type' => 'integer'])]);
        $created = $client->callTool(arguments: ['value' => '7'])->result();
        $id = $created['taskId'];

        self::assertSame(['task', 'working', 7_200_000], [
            $created['resultType'],
            $created['status'],
            $created['ttlMs'],
        ]);
        self::assertEqualsWithDelta(time(), strtotime($created['createdAt']), 30);
        self::assertSame([16, [$id]], [strlen(base64_decode(strtr($id, '-_', '+/'), true)), $this->queue]);
        self::assertSame('working', $this->poll($client, $id)->result()['status']);
        self::assertSame([$id], $this->queue, 'A queue is not told again at each poll.');

        self::assertSame([true, false], [$client->server->runTask($id), $client->server->runTask($id)]);
        self::assertSame(
            (new Client($client->server, $route))->callTool(arguments: ['value' => '7'])->jsonAt('result'),
            $this->poll($client, $id)->jsonAt('result', 'result'),
        );
    }

    public function testBadArgumentsAreRefusedBeforeThereIsATask(): void
    {
        $client = $this->client(self::fail(...), tool: ['inputSchema' => self::holding(['type' => 'integer'])]);

        self::assertMentions($client->callTool(arguments: ['value' => 'x'])->toolError(), 'value', 'integer');
        self::assertSame([], $this->queue);
    }

    public function testAToolErrorCompletesATaskAndAFaultFailsIt(): void
    {
        $refused = $this->finish($this->client(static fn(): Result => Result::error(400, 'Out of stock')));
        $broken = $this->finish($this->client(static fn() => throw new \LogicException('the private cause')));

        self::assertSame(['completed', true], [$refused['status'], $refused['result']['isError']]);
        self::assertSame(['failed', -32603], [$broken['status'], $broken['error']['code']]);
        self::assertStringNotContainsString('private', Json::encode($broken));
        self::assertMentions($this->log->text(), 'the private cause');
    }

    /** @dataProvider routes */
    public function testAClientWithoutTheExtensionIsServedInlineUnlessATaskIsRequired(Route $route): void
    {
        // The extension is not defined for earlier revisions, whatever their clients declare.
        $capabilities = $route->isStateless() ? '{"tasks":{}}' : self::CAPABLE;
        $call = fn(Task|bool $task): Reply => (new Client(
            $this->client(static fn(): string => 'now', $task)->server,
            $route,
            $capabilities,
        ))->callTool(params: ['task' => ['ttl' => 1]]);

        self::assertSame(['now', 'now'], [$call(true)->text(), $call(new Task())->text()]);
        $refusal = $call(new Task(required: true));
        self::assertMentions($route->isStateless() ? $refusal->error(-32021) : $refusal->toolError(), self::EXTENSION);
        self::assertSame([], $this->queue);
    }

    public function testTheExtensionIsAdvertisedAndItsMethodsNeedIt(): void
    {
        $with = $this->client(self::fail(...));
        $stranger = new Client($with->server);

        self::assertSame('{}', $with->greet()->jsonAt('result', 'capabilities', 'extensions', self::EXTENSION));
        self::assertNull($this->client(self::fail(...), task: false)->greet()->at(
            'result',
            'capabilities',
            'extensions',
        ));
        self::assertNull((new Client($with->server, Route::HandshakeHttp))->greet()->at(
            'result',
            'capabilities',
            'extensions',
        ));
        foreach (['tasks/get', 'tasks/update', 'tasks/cancel'] as $method) {
            $stranger->request($method, ['taskId' => 'x'])->error(-32021);
            self::assertMentions($with->request($method, ['taskId' => 'x'])->error(-32602), 'does not exist');
            self::assertMentions($with->request($method, ['taskId' => 7])->error(-32602), 'taskId');
        }
        self::assertDirectoryDoesNotExist("{$this->scratch}/state");
        $listener = new Client($this->server(subscriptions: true), Route::Http);
        $listener->request('subscriptions/listen', ['notifications' => ['taskIds' => ['x']]])->error(-32021);
    }

    public function testQuestionsAreAnsweredOneByOneAndAWrongAnswerIsAskedForUnderANewKey(): void
    {
        $exchanges = [];
        $client = $this->client(static function (array $arguments, CallContext $context) use (&$exchanges): Result {
            $exchanges[] = $context->exchangeId();

            return (
                $context->answer('who') === null
                    ? Result::ask([
                        'who' => Result::elicit('Who?', self::NAME_FORM),
                        'where' => Result::roots(),
                    ], context: 'Dear')
                    : Result::text("{$context->elicitationContext} {$context->answer('who')['name']}")
            );
        });
        $asking = $this->finish($client);
        [$id, [$who, $where]] = [$asking['taskId'], array_keys($asking['inputRequests'])];
        $answer = function (array $responses) use ($client, $id): array {
            $client->request('tasks/update', ['taskId' => $id, 'inputResponses' => (object) $responses])->result();

            return $this->finish($client, $id);
        };
        $named = static fn(mixed $name): array => ['action' => 'accept', 'content' => ['name' => $name]];

        self::assertSame(['input_required', 'Who?'], [
            $asking['status'],
            $asking['inputRequests'][$who]['params']['message'],
        ]);
        self::assertSame(
            [$who],
            array_keys($answer([$where => ['roots' => []], 'unasked' => $named('Eve')])['inputRequests']),
        );
        $again = array_keys($answer([$who => $named(['not a string'])])['inputRequests']);
        self::assertNotContains($again[0], [$who, $where]);
        self::assertSame($again, array_keys($answer([$who => $named('Stale')])['inputRequests']));
        self::assertSame('Dear Ada', $answer([$again[0] => $named('Ada')])['result']['content'][0]['text']);
        self::assertSame([$exchanges[0], $exchanges[0]], $exchanges);
    }

    public function testADeclinedQuestionEndsTheTaskAsItWouldTheCall(): void
    {
        $client = $this->client(static fn(): Result => Result::elicit('Who?', self::NAME_FORM));
        $asking = $this->finish($client);
        $declined = array_map(static fn(): array => ['action' => 'decline'], $asking['inputRequests']);
        $client->request('tasks/update', ['taskId' => $asking['taskId'], 'inputResponses' => $declined]);

        self::assertMentions($this->finish($client, $asking['taskId'])['result']['content'][0]['text'], 'declined');
    }

    /**
     * @testWith ["requestState"]
     *           ["leftOut"]
     */
    public function testAHandlerThatAsksFirstBecomesATaskOnceItHasItsAnswers(string $stateKey): void
    {
        $greet = static fn(array $arguments, CallContext $context): Result => $context->answer('who') === null
            ? Result::elicit('Who?', self::NAME_FORM, key: 'who')
            : Result::text("Hello, {$context->answer('who')['name']}");
        $client = $this->client($greet, new Task(askFirst: true));
        $asked = $client->callTool()->result();
        self::assertSame(['input_required', []], [$asked['resultType'], $this->queue]);

        $id = $client->callTool(params: [
            $stateKey => $asked['requestState'],
            'inputResponses' => ['who' => ['action' => 'accept', 'content' => ['name' => 'Ada']]],
        ])->result()['taskId'];
        self::assertSame('Hello, Ada', $this->finish($client, $id)['result']['content'][0]['text']);
    }

    public function testACancelledTaskNeverStartsAndAFinishedOneStaysFinished(): void
    {
        $client = $this->client(static fn(): string => 'done');
        [$finished, $queued] = [$this->finish($client)['taskId'], $client->callTool()->result()['taskId']];
        foreach ([$finished, $queued] as $id) {
            self::assertSame(
                ['resultType', '_meta'],
                array_keys($client->request('tasks/cancel', ['taskId' => $id])->result()),
            );
        }

        self::assertFalse($client->server->runTask($queued));
        self::assertSame('cancelled', $this->finish($client, $queued)['status']);
        self::assertSame('completed', $this->finish($client, $finished)['status']);
    }

    public function testATaskFailsAtItsTimeoutAndIsThenForgotten(): void
    {
        $client = $this->client(self::fail(...), new Task(timeout: 1, keep: 1));
        $id = $client->callTool()->result()['taskId'];
        $seen = [];
        for ($polls = 0; $polls < 2000 && end($seen) !== -32602; $polls++) {
            usleep(10_000);
            $reply = $this->poll($client, $id);
            $seen[] = $reply->at('result', 'statusMessage') ?? $reply->at('error', 'code');
        }

        self::assertSame(
            ['The task did not finish within its timeout of 1 seconds.', -32602],
            array_values(array_unique(array_filter($seen))),
        );
        self::assertFalse($client->server->runTask($id));
    }

    public function testATaskIsItsPrincipalsAloneAndRunsAsThem(): void
    {
        $user = new \stdClass();
        $principals = [new Principal('ada', ['write'], $user, [
                'tenant' => 7,
            ]), new Principal('ada'), new Principal('bob', ['write'])];
        $handler = function (array $arguments, CallContext $context): void {
            $this->received = [$context->principal, $context->header('X-Tenant'), $context->clientInfo()];
        };
        $client = $this->client(
            $handler,
            route: Route::Http,
            tool: ['scopes' => ['write']],
            tokens: array_combine(self::TOKENS, $principals),
        );
        $as = static function (string $name) use ($client): Client {
            $client->headers = ['Authorization' => 'Bearer ' . self::TOKENS[$name], 'X-Tenant' => 'north'];

            return $client;
        };
        $id = $as('ada')->callTool(arguments: ['card' => 'a private argument'])->result()['taskId'];
        $stored = implode('', array_map(file_get_contents(...), glob("{$this->scratch}/state/tasks.sqlite*")));
        self::assertDoesNotMatchRegularExpression('/private argument|0123456789abcdef/', $stored);

        foreach (['tasks/get', 'tasks/update', 'tasks/cancel'] as $method) {
            self::assertMentions($as('bob')->request($method, ['taskId' => $id])->error(-32602), 'does not exist');
            self::assertMentions($as('reader')->request($method, ['taskId' => $id])->error(403), 'write');
        }
        self::assertSame('completed', $this->finish($as('ada'), $id)['status']);
        self::assertEquals([$principals[0], 'north', Client::INFO], $this->received);
        self::assertSame($user, $this->received[0]->user);
    }

    public function testATaskWhoseUserCannotBeFoundAgainFailsUnlessPrepareRestoresThem(): void
    {
        $name = static fn(array $arguments, CallContext $context): string => $context->principal->user->name;
        $restore = static fn(?Principal $stored): ?Principal => (
            $stored === null ? null : new Principal($stored->id, user: (object) ['name' => 'Ada'])
        );
        $outcomes = [];
        foreach ([null, $restore, static fn() => null] as $prepare) {
            $client = $this->client($name, prepare: $prepare);
            $send = static fn(string $method, array $params): Reply => new Reply($client->server->handleRaw(
                Json::message($method, $client->withMeta($params)),
                new Principal('ada', user: new \stdClass()),
            ));
            $client->server->runTask($id = $send('tools/call', ['name' => 'tool'])->result()['taskId']);
            $outcomes[] = $send('tasks/get', ['taskId' => $id])->result();
            $this->poll($client, $id)->error(-32602);
        }

        self::assertSame(['failed', 'Ada'], [$outcomes[0]['status'], $outcomes[1]['result']['content'][0]['text']]);
        self::assertCount(2, preg_grep('/user was not found again/', array_column($this->log->records, 'message')));
    }

    public function testItIsCountedOnceAndItsRunGoesThroughRulesMiddlewareAndTheAudit(): void
    {
        $client = $this->client(static fn(): string => 'done', rateLimit: new RateLimit(1), audit: true);
        $client->server->middleware(static fn(Invocation $call, callable $next): Result => $next()->withText('seen'));

        self::assertSame(['done', 'seen'], array_column($this->finish($client)['result']['content'], 'text'));
        $client->callTool()->error(429);
        self::assertSame(
            ['task', 'ok', 'rate_limited'],
            array_column(array_column($this->log->records, 'context'), 'outcome'),
        );
    }

    public function testAQueueThatFailsFailsTheCallAndTheTaskNeverRuns(): void
    {
        $client = $this->client(self::fail(...), taskQueue: function (string $id): void {
            $this->queue[] = $id;

            throw new \RuntimeException('The broker is down');
        });

        $client->callTool()->internalError();
        self::assertFalse($client->server->runTask($this->queue[0]));
    }

    public function testAWorkerOfAnotherServerSaysSo(): void
    {
        $id = $this
            ->client(self::fail(...))
            ->callTool()
            ->result()['taskId'];

        self::assertFalse($this->server(name: 'other')->runTask($id));
        self::assertMentions($this->log->text(), 'another name');
    }

    public function testAWorkerWithAnotherSecretSaysSo(): void
    {
        $client = $this->client(self::fail(...));
        $id = $client->callTool()->result()['taskId'];
        $this->client(self::fail(...), secret: 'not the secret that sealed it')->server->runTask($id);

        self::assertSame('failed', $this->finish($client, $id)['status']);
        self::assertMentions($this->log->text(), 'another secret');
    }

    public function testTheOptionWorksOnAttributesAndLeavesASubclassItsOwnProperties(): void
    {
        $subclass = new class extends Tool {
            private string $task = 'mine';
            public array $view = [];

            public function __construct()
            {
                parent::__construct('subclass', 'A tool', ['type' => 'object'], task: true);
            }

            public function call(array $arguments, CallContext $context): Result
            {
                return Result::text($this->task);
            }
        };
        $client = $this->client(self::fail(...));
        $client
            ->server
            ->addTool($subclass)
            ->register(#[AsTool('marked', task: new Task(timeout: 5, keep: 4))] static fn(): string => 'typed');
        $text = fn(array $created): string => $this->finish(
            $client,
            $created['taskId'],
        )['result']['content'][0]['text'];
        $marked = $client->callTool('marked')->result();

        self::assertSame([9000, 'typed', 'mine'], [
            $marked['ttlMs'],
            $text($marked),
            $text($client->callTool('subclass')->result()),
        ]);
        self::assertThrows(\InvalidArgumentException::class, static fn() => new Task(timeout: 0), 'timeout');
        self::assertThrows(\InvalidArgumentException::class, static fn() => new Server(taskWorkers: 0), 'taskWorkers');
    }

    public function testACallThroughToolSearchBecomesATaskToo(): void
    {
        $client = $this->client(
            static fn(array $arguments): string => $arguments['text'],
            route: Route::Http,
            toolSearch: true,
        );
        $id = $client
            ->callTool('call_tool', ['name' => 'tool', 'arguments' => ['text' => 'relayed']])
            ->result()['taskId'];

        self::assertSame('relayed', $this->finish($client, $id)['result']['content'][0]['text']);
    }

    /** @param array<string, mixed> $tool More arguments for the tool `tool`. */
    private function client(
        callable $handler,
        Task|bool $task = true,
        Route $route = Route::Raw,
        array $tool = [],
        mixed ...$options,
    ): Client {
        $server = $this->server(...$options + ['taskQueue' => fn(string $id): string => $this->queue[] = $id]);
        $server->tool(
            ...$tool + ['name' => 'tool', 'description' => '', 'inputSchema' => self::ANY_OBJECT],
            handler: $handler,
            task: $task,
        );

        return new Client($server, $route, self::CAPABLE);
    }

    private function poll(Client $client, string $id): Reply
    {
        return $client->request('tasks/get', ['taskId' => $id]);
    }

    /** Calls the tool unless there is a task already, works through the queue, and gives the task. */
    private function finish(Client $client, ?string $id = null): array
    {
        $id ??= $client->callTool()->result()['taskId'];
        array_map($client->server->runTask(...), array_splice($this->queue, 0));

        return $this->poll($client, $id)->result();
    }
}
