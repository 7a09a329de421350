<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\HttpResponse;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/** Progress, log messages and cancellation on the event stream of a call. */
final class StreamTest extends ApiTestCase
{
    private const PROGRESS = ['_meta' => ['progressToken' => 'job']];

    private const LOG_LEVEL = 'io.modelcontextprotocol/logLevel';

    /** @dataProvider revisions */
    public function testProgressIsHeldAndSentWithTheResultWhereItCannotLeaveEarlier(Route $route): void
    {
        $steps = [];
        $client = $this->serve(static function (array $arguments, CallContext $context) use (&$steps): string {
            $context->progress(0);
            $steps[] = 'working';
            $context->progress(0);
            $context->progress(1.5, 3, "Half\nway");
            $context->progress(1);

            return 'done';
        }, $route);
        $client->onEvent = static function () use (&$steps): void {
            $steps[] = 'event';
        };

        $reply = $client->callTool(params: self::PROGRESS);

        self::assertSame([['working', 'event', 'event'], 'done'], [$steps, $reply->text()]);
        self::assertEquals(
            [
                ['progressToken' => 'job', 'progress' => 0],
                [
                    'progressToken' => 'job',
                    'progress' => 1.5,
                    'total' => 3,
                    ...($route->since('2025-03-26') ? ['message' => "Half\nway"] : []),
                ],
            ],
            $reply->notifications('notifications/progress'),
        );
        self::assertSame([200, null, 'no'], [
            $reply->http->status,
            $reply->http->body,
            $reply->http->headers['x-accel-buffering'],
        ]);
        self::assertMentions(
            $reply->http->headers['content-type'] . $reply->http->headers['cache-control'],
            'text/event-stream',
            'no-',
        );
    }

    /** @dataProvider routes */
    public function testReportsThatNobodyWantsAreDropped(Route $route): void
    {
        $client = $this->serve(static function (array $arguments, CallContext $context): string {
            $context->progress(1);
            $context->log('debug', 'Detail');

            return $context->isCancelled() ? 'cancelled' : 'done';
        }, $route);

        $reply = $client->callTool(params: $route->isHttp() ? [] : self::PROGRESS);

        self::assertSame(['done', []], [$reply->text(), $reply->events]);
    }

    public function testProgressThatIsNotFiniteNeverBreaksTheStream(): void
    {
        $client = $this->serve(static function (array $arguments, CallContext $context): void {
            $context->progress(NAN);
            $context->progress(1, INF);
        }, Route::Http);

        self::assertNotSame('', $client->callTool(params: self::PROGRESS)->body);
    }

    /** @dataProvider revisions */
    public function testLogMessagesFromTheWantedLevelUpAreSent(Route $route): void
    {
        $client = $this->serve(static function (array $arguments, CallContext $context): void {
            $context->log('notice', 'Quiet');
            $context->log('warning', ['disk' => 91], 'storage');
            $context->log('emergency', 'Loud');
        }, $route);
        if (!$route->isStateless()) {
            self::assertSame([], $client->request('logging/setLevel', ['level' => 'warning'])->result());
        }

        $reply = $client->callTool(params: $route->isStateless() ? ['_meta' => [self::LOG_LEVEL => 'warning']] : []);

        self::assertSameJson(
            [
                ['level' => 'warning', 'logger' => 'storage', 'data' => ['disk' => 91]],
                ['level' => 'emergency', 'data' => 'Loud'],
            ],
            $reply->notifications('notifications/message'),
        );
    }

    public function testAStatelessRequestWithNoLevelGetsNoLogMessages(): void
    {
        $client = $this->serve(static fn(array $arguments, CallContext $context) => $context->log(
            'emergency',
            'Loud',
        ), Route::Http);

        self::assertSame([], $client->callTool(params: self::PROGRESS)->events);
    }

    public function testAnUnknownLevelIsRefused(): void
    {
        $this
            ->serveSchema([], Route::Http)
            ->callTool(params: ['_meta' => [self::LOG_LEVEL => 'loud']])
            ->error(-32602);
        $this->serveSchema([], Route::HandshakeHttp)->request('logging/setLevel', ['level' => 'loud'])->error(-32602);
        self::assertThrows(
            \InvalidArgumentException::class,
            static fn() => (new CallContext())->log('loud', 'x'),
            'level',
        );
    }

    public function testNoHandlerRunsAfterHandleHttpHasReturned(): void
    {
        $response = $this->openStream($this->serve(function (array $arguments, CallContext $context): string {
            $context->progress(1);

            return $this->received[] = 'ok';
        })->server);
        self::assertSame(['ok'], $this->received);

        self::assertSame('ok', Reply::read($response)->text());
        self::assertThrows(\LogicException::class, static fn() => Reply::read($response), 'once');
        self::assertSame(['ok'], $this->received);
    }

    public function testACallThatReportsNothingGetsAPlainReplyDespiteItsToken(): void
    {
        self::assertSame(
            'application/json',
            $this->openStream($this->serveSchema([])->server)->headers['content-type'],
        );
    }

    public function testAFailureOnAStreamIsItsLastEvent(): void
    {
        $this
            ->serve(static fn() => throw new \Exception('Broken'), Route::Http)
            ->callTool(params: self::PROGRESS)
            ->internalError();
    }

    public function testASinkMayPrintWhatTheHandlerMayNot(): void
    {
        $server = $this->serve(static function (array $arguments, CallContext $context): void {
            echo 'stray';
            $context->progress(1);
        })->server;
        $this->expectOutputRegex('~^(?!.*stray).*notifications/progress.*"result"~s');

        $this->openStream($server)->writeBody(static fn(string $piece) => print $piece);

        self::assertMentions($this->log->text(), 'stray');
    }

    public function testAnExceptionFromTheSinkReachesTheCallerOfWriteBody(): void
    {
        $response = $this->openStream($this->serve(
            static fn(array $arguments, CallContext $context) => $context->progress(1),
        )->server);

        self::assertThrows(\OverflowException::class, static fn() => $response->writeBody(
            static fn() => throw new \OverflowException('Full'),
        ));
    }

    public function testACancellationReachesOnlyTheCallThatItNames(): void
    {
        $seen = [];
        $client = $this->serve(static function (array $arguments, CallContext $context) use (&$client, &$seen): void {
            (new Client($client->server, Route::HandshakeHttp))->notify('notifications/cancelled', ['requestId' => 1]);
            $client->notify('notifications/cancelled', ['requestId' => 2]);
            $seen[] = $context->isCancelled();
            $client->notify('notifications/cancelled', ['requestId' => 1]);
            for ($waits = 0; $waits < 500 && !$context->isCancelled(); $waits++) {
                usleep(10_000);
            }
            $seen[] = $context->isCancelled();
        }, Route::HandshakeHttp);

        $client->callTool(params: self::PROGRESS);

        self::assertSame([false, true], $seen);
    }

    private function openStream(Server $server): HttpResponse
    {
        return $server->handleHttp(Http::post(Json::message('tools/call', ['name' => 'tool', ...self::PROGRESS])));
    }
}
