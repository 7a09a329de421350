<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Files;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/** State that travels through the client can be neither read, changed nor moved to another call. */
final class SealTest extends ApiTestCase
{
    private const ORDER = ['order' => 7, 'note' => 'gift'];

    private const SECRET = 'sixteen bytes...';

    /** @var list<CallContext> */
    private array $rounds = [];

    public static function sealedRoutes(): iterable
    {
        return Route::cross([Route::Http, Route::EnvelopeRaw]);
    }

    /** @dataProvider sealedRoutes */
    public function testASealHidesItsContextAndOpensInAnotherProcess(Route $route): void
    {
        $seal = self::seal($this->serveAsk($route));

        self::assertStringNotContainsString('discount', $seal . base64_decode(strtr($seal, '-_', '+/'), strict: true));
        self::assertSame(
            'Ada discount',
            self::answer($this->serveAsk($route), $seal, array_reverse(self::ORDER))->text(),
        );
    }

    /** @dataProvider sealedRoutes */
    public function testAQuestionIsAnsweredOnceInAnyProcess(Route $route): void
    {
        $seal = self::seal($this->serveAsk($route));
        self::answer($this->serveAsk($route), $seal)->result();

        self::assertMentions(self::answer($this->serveAsk($route), $seal)->refusal(), 'answered before');
        self::assertCount(2, $this->rounds);
        self::assertSame($this->rounds[0]->exchangeId(), $this->rounds[1]->exchangeId());
    }

    public function testARefusalCannotBeTakenBack(): void
    {
        $client = $this->serveAsk(Route::Raw);
        $seal = self::seal($client);
        $client->callTool('tool', self::ORDER, [
            'requestState' => $seal,
            'inputResponses' => ['who' => ['action' => 'decline']],
        ])->toolError();

        self::assertMentions(self::answer($client, $seal)->refusal(), 'answered before');
        self::assertCount(1, $this->rounds);
    }

    public function testASealThatIsIssuedAgainAfterABadAnswerIsTheSameQuestion(): void
    {
        $client = $this->serveAsk(Route::Raw);
        $first = self::seal($client);
        $second = $client->callTool('tool', self::ORDER, ['requestState' => $first])->result()['requestState'];

        self::answer($client, $first)->result();
        self::answer($client, $second)->refusal();
        $client->callTool('tool', self::ORDER, ['requestState' => $first])->refusal();
        self::assertCount(2, $this->rounds);
    }

    /** @dataProvider sealedRoutes */
    public function testAnIdempotentToolMayBeAnsweredAgainAndSeesTheSameExchange(Route $route): void
    {
        $client = $this->serveAsk($route);
        $seal = self::seal($client, 'harmless');
        self::answer($client, $seal, tool: 'harmless')->result();
        self::answer($client, $seal, tool: 'harmless')->result();
        self::seal($client, 'harmless');

        [$asked, $answered, $replayed, $other] = array_map(
            static fn(CallContext $context) => $context->exchangeId(),
            $this->rounds,
        );
        self::assertSame([$asked, $asked], [$answered, $replayed]);
        self::assertNotSame($asked, $other);
    }

    /** @dataProvider sealedRoutes */
    public function testAChangedSealIsRefused(Route $route): void
    {
        $client = $this->serveAsk($route);
        $seal = self::seal($client);
        $forgeries = ['x', substr($seal, 0, -4), "{$seal}AAAA", ['step' => 2], 7];
        for ($at = 0; $at < strlen($seal); $at += 5) {
            $forgeries[] = substr_replace($seal, $seal[$at] === 'A' ? 'g' : 'A', $at, 1);
        }

        foreach ($forgeries as $forgery) {
            self::answer($client, $forgery)->refusal();
        }
        self::assertCount(1, $this->rounds);
    }

    /** @dataProvider sealedRoutes */
    public function testASealIsBoundToItsServerToolAndArguments(Route $route): void
    {
        $client = $this->serveAsk($route);
        $seal = self::seal($client);

        self::answer($client, $seal, [...self::ORDER, 'order' => 8])->refusal();
        self::answer($client, $seal, [])->refusal();
        self::answer($client, $seal, tool: 'twin')->refusal();
        self::answer($this->serveAsk($route, name: 'other'), $seal)->refusal();
        self::assertCount(1, $this->rounds);
    }

    public function testASealIsBoundToItsMethod(): void
    {
        $client = $this->serveAsk(Route::Raw);
        $client->server->prompt('tool', static fn() => 'entered');
        $seal = $client->callTool()->result()['requestState'];

        $client->request('prompts/get', ['name' => 'tool', 'requestState' => $seal])->refusal();
    }

    /** @dataProvider sealedRoutes */
    public function testSeveralHostsNeedASharedSecret(Route $route): void
    {
        $otherHost = ['stateDir' => "{$this->scratch}/other"];
        $seal = self::seal($this->serveAsk($route, secret: self::SECRET));

        self::answer($this->serveAsk($route, ...$otherHost, secret: self::SECRET), $seal)->result();
        self::answer($this->serveAsk($route, secret: strrev(self::SECRET)), $seal)->refusal();
        self::assertSame([], preg_grep('/key-v1/', Files::under($this->scratch)));
        self::assertMentions(
            self::answer($this->serveAsk($route, ...$otherHost), self::seal($this->serveAsk($route)))->refusal(),
            'secret',
        );
    }

    public function testASealExpires(): void
    {
        $clients = [$this->serveAsk(Route::Raw, inputTimeout: 1), $this->serveAsk(Route::EnvelopeRaw, inputTimeout: 1)];
        $seals = array_map(self::seal(...), $clients);
        usleep(2_050_000);

        foreach (array_map(self::answer(...), $clients, $seals) as $reply) {
            self::assertMentions($reply->refusal(), 'expired');
        }
    }

    public function testAnUnsealedAnswerIsUsedOnlyWhenItsKeyIsAskedFor(): void
    {
        $client = $this->serveAsk(Route::Raw);
        $answers = static fn(string $key, mixed $name): array => ['inputResponses' => [$key => Conversation::accept([
            'name' => $name,
        ])]];

        self::assertSame('input_required', $client->callTool(params: $answers('other', 'Eve'))->result()['resultType']);
        self::assertSame('input_required', $client->callTool(params: $answers('who', 7))->result()['resultType']);
        self::assertSame([null, null], array_column($this->rounds, 'elicitationResults'));
        self::assertSame('Ada discount', $client->callTool(params: $answers('who', 'Ada'))->text());
        self::assertNull($this->rounds[2]->answer('who'));
    }

    public function testUnsealedAnswersInAnEnvelopeDoNotSkipTheAsk(): void
    {
        $reply = $this->serveAsk(Route::EnvelopeRaw)->callTool(params: ['elicitation_results' => [['name' => 'Eve']]]);

        self::assertSame('Name?', $reply->at('elicit', 'message'));
    }

    public function testAMissingAnswerIsAskedForAgainAndAGivenOneIsKept(): void
    {
        $form = Result::elicit('Name?', self::NAME_FORM);
        $client = $this->serve(static fn(array $arguments, CallContext $context) => (
            $context->hasElicitationResults()
                ? [$context->answer('a'), $context->answer('b'), $context->answer('extra')]
                : Result::ask(['a' => $form, 'b' => $form])
        ));
        $round = static fn(array $before, array $names): Reply => $client->callTool(params: [
            'requestState' => $before['requestState'],
            'inputResponses' => array_map(static fn(string $name) => Conversation::accept(['name' => $name]), $names),
        ]);

        $second = $round($client->callTool()->result(), ['b' => 'Bob', 'extra' => 'Eve'])->result();

        self::assertSame(['a'], array_keys($second['inputRequests']));
        self::assertSame('[{"name":"Ada"},{"name":"Bob"},null]', $round($second, ['a' => 'Ada', 'b' => 'Eve'])->text());
    }

    public function testEarlierAnswersInAnEnvelopeCannotBeRewritten(): void
    {
        $client = $this->serve(static fn(array $arguments, CallContext $context) => count(
            $context->elicitationResults ?? [],
        ) === 2
                ? array_column($context->elicitationResults, 'name')
                : Result::elicit('Name?', self::NAME_FORM), Route::EnvelopeRaw);
        $seal = self::answer($client, self::seal($client))->at('elicit', 'context');

        $reply = $client->callTool('tool', self::ORDER, [
            'context' => $seal,
            'elicitation_results' => [['name' => 'Eve'], ['name' => 'Bob']],
        ]);

        self::assertSame('["Ada","Bob"]', $reply->text());
    }

    public function testResponsesThatAreNoObjectAreRefused(): void
    {
        $this->serveAsk(Route::Raw)->callTool(params: ['inputResponses' => 'yes'])->refusal();
    }

    private function serveAsk(Route $route, mixed ...$options): Client
    {
        $handler = function (array $arguments, CallContext $context): Result|string {
            $this->rounds[] = $context;
            $answer = $context->answer('who');

            return $answer === null
                ? Result::elicit('Name?', self::NAME_FORM, 'discount', 'who')
                : "{$answer['name']} {$context->elicitationContext}";
        };
        $client = $this->serve($handler, $route, ...$options);
        $client->server->tool('twin', 'The same handler', self::ANY_OBJECT, $handler);
        $client->server->tool('harmless', 'The same handler', self::ANY_OBJECT, $handler, annotations: [
            'idempotentHint' => true,
        ]);

        return $client;
    }

    private static function seal(Client $client, string $tool = 'tool'): string
    {
        $result = $client->callTool($tool, self::ORDER)->result();

        return $result['requestState'] ?? $result['elicit']['context'];
    }

    private static function answer(
        Client $client,
        mixed $seal,
        array $arguments = self::ORDER,
        string $tool = 'tool',
    ): Reply {
        $form = ['name' => 'Ada'];

        return $client->callTool(
            $tool,
            $arguments,
            $client->route->isEnvelope()
                ? ['context' => $seal, 'elicitation_results' => [$form]]
                : ['requestState' => $seal, 'inputResponses' => ['who' => Conversation::accept($form)]],
        );
    }
}
