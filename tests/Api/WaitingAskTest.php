<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

/** A handshake client is asked on the call's own stream, while the call waits. */
final class WaitingAskTest extends ApiTestCase
{
    private const ADA = ['result' => ['action' => 'accept', 'content' => ['name' => 'Ada']]];

    public function testTheAnswerMayArriveAtAnotherServerAndIdsAreUnguessable(): void
    {
        $ids = [];
        $client = $this->serveAsk();
        $client->onEvent = function (array $request) use ($client, &$ids): void {
            $ids[] = $request['id'];
            Route::HandshakeHttp->deliver(
                $this->serveAsk()->server,
                self::response($request, self::ADA),
                $client->headersFor(),
            );
        };

        self::assertSame(['Ada', 'Ada'], [$client->callTool()->text(), $client->callTool()->text()]);
        self::assertGreaterThanOrEqual(22, strlen($ids[0]));
        self::assertGreaterThan(10, levenshtein(...$ids));
    }

    public function testALaterRoundRunsInTheRequestThatBringsItsAnswer(): void
    {
        $request = 'none';
        $client = $this->serve(static function (array $arguments, CallContext $context) use (&$request): Result|string {
            $context->progress(count($context->elicitationResults ?? []));
            $seen = [...($context->elicitationContext ?? []), $request];

            return count($seen) < 3 ? Result::elicit('Name?', self::NAME_FORM, $seen) : implode(' ', $seen);
        }, Route::HandshakeHttp);
        $answers = 0;
        $client->onEvent = static function (array $event) use ($client, &$request, &$answers): void {
            if (array_key_exists('id', $event)) {
                $request = 'answer-' . ++$answers;
                $client->send(self::response($event, self::ADA));
                $request = 'none';
            }
        };

        $reply = $client->callTool(params: ['_meta' => ['progressToken' => 1]]);

        self::assertSame('none answer-1 answer-2', $reply->text());
        self::assertSame([0, 1, 2], array_column($reply->notifications('notifications/progress'), 'progress'));
    }

    public function testNoApplicationCodeRunsWhenTheStreamEndsTheCall(): void
    {
        $runs = 0;
        $client = $this->serveAsk(inputTimeout: 1, prepare: static function () use (&$runs): void {
            $runs++;
        });
        $client->onEvent = static function () use (&$runs): void {
            $runs = 0;
        };

        self::assertMentions($client->callTool()->toolError(), 'time');
        self::assertSame(0, $runs);
    }

    public function testAnAnswerFromAnotherSessionIsIgnoredAndTheCallTimesOut(): void
    {
        $client = $this->serveAsk(inputTimeout: 1);
        $client->onEvent = static function (array $event) use ($client): void {
            if ($event['method'] === 'elicitation/create') {
                (new Client($client->server, Route::HandshakeHttp))->send(self::response($event, self::ADA));
            }
        };

        self::assertMentions($client->callTool()->toolError(), 'time');
    }

    public function testAnErrorFromTheClientEndsTheCall(): void
    {
        $client = $this->serveAsk();
        $client->onEvent = static fn(array $request) => $client->send(self::response($request, ['error' => [
            'code' => -1,
            'message' => 'No display',
        ]]));

        self::assertMentions($client->callTool()->toolError(), 'No display');
    }

    public function testHangingUpOrCancellingEndsTheWaitWithNoResponse(): void
    {
        $client = $this->serveAsk();
        $client->onEvent = static fn() => false;
        self::assertSame('', $client->callTool()->body);

        $client->onEvent = static fn() => $client->notify('notifications/cancelled', ['requestId' => 2]);
        self::assertSame('', $client->callTool()->body);
    }

    public function testPastTheCapAnAskFailsAtOnceAndTheSlotIsFreedAfterwards(): void
    {
        $refusals = [];
        $client = $this->serveAsk(maxStreams: 1);
        $client->onEvent = function (array $request) use ($client, &$refusals): void {
            $refusals[] = $this->serveAsk(maxStreams: 1)->callTool();
            $client->send(self::response($request, self::ADA));
        };

        self::assertSame(['Ada', 'Ada'], [$client->callTool()->text(), $client->callTool()->text()]);
        self::assertMentions($refusals[0]->toolError(), 'maxStreams');
    }

    public function testAnAnswerAtAnotherHostNameRunsNoRound(): void
    {
        $client = $this->serveAsk();
        $client->onEvent = static fn(array $request) => Route::HandshakeHttp->deliver(
            $client->server,
            self::response($request, self::ADA),
            ['Host' => 'other.example.test', ...$client->headersFor()],
        );

        self::assertMentions($client->callTool()->toolError(), 'another URL');
    }

    private function serveAsk(mixed ...$options): Client
    {
        return $this->serve(
            static fn(
                array $arguments,
                CallContext $context,
            ) => $context->firstElicitationResult()['name'] ?? Result::elicit('Name?', self::NAME_FORM),
            Route::HandshakeHttp,
            ...$options,
        );
    }

    private static function response(array $request, array $outcome): string
    {
        return Json::encode(['jsonrpc' => '2.0', 'id' => $request['id'], ...$outcome]);
    }
}
