<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

final class CallContextTest extends ApiTestCase
{
    private const TRACE = '00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01';

    /** @dataProvider routes */
    public function testAFirstCallKnowsItsRequestAndHasNoAnswers(Route $route): void
    {
        $context = $this->contextOf($route);

        self::assertSame($route->isEnvelope() ? 'request-1' : '1', $context->requestId);
        self::assertSame($route->revision(), $context->protocolVersion());
        self::assertSame($route->isHttp() ? 'mcp.example.test' : null, $context->header('HOST'));
        self::assertSame(in_array($route, Route::HANDSHAKES, true), $context->sessionId !== null);
        self::assertSame([null, null, false, null], [
            $context->elicitationResults,
            $context->elicitationContext,
            $context->hasElicitationResults(),
            $context->answer('name'),
        ]);
        self::assertSame($context->exchangeId(), $context->exchangeId());
        self::assertNotSame($context->exchangeId(), $this->contextOf($route)->exchangeId());
    }

    public function testTheEnvelopeBringsItsSession(): void
    {
        self::assertSame('session-1', $this->contextOf(Route::EnvelopeRaw, ['session_id' => 'session-1'])->sessionId);
    }

    public function testAStatelessRequestDescribesItsClient(): void
    {
        $context = $this->contextOf(Route::Raw, ['_meta' => ['com.example/tenant' => ['id' => 7]]]);

        self::assertSame(Client::INFO, $context->clientInfo());
        self::assertSame(Json::decode(Client::EVERY_CAPABILITY), $context->clientCapabilities());
        self::assertSame(['id' => 7], $context->meta()['com.example/tenant']);
    }

    public function testHeadersAreListedInLowerCase(): void
    {
        $context = $this->contextOf(Route::Http, headers: ['X-Tenant' => 'Acme']);

        self::assertSame(['Acme', 'Acme', null], [
            $context->headers()['x-tenant'],
            $context->header('x-TENANT'),
            $context->header('X-Missing'),
        ]);
    }

    /** @dataProvider revisions */
    public function testTraceContextComesFromMetaOrElseFromHeaders(Route $route): void
    {
        $inMeta = ['traceparent' => self::TRACE, 'tracestate' => 'a=1', 'baggage' => 'b=2'];
        $inHeaders = ['traceparent' => strtr(self::TRACE, 'a', 'b')];

        self::assertSame([], $this->contextOf($route)->traceContext());
        self::assertSame([], $this->contextOf($route, ['_meta' => ['traceparent' => 7]])->traceContext());
        self::assertSame($inHeaders, $this->contextOf($route, headers: $inHeaders)->traceContext());
        self::assertSame($inMeta, $this->contextOf($route, ['_meta' => $inMeta], $inHeaders)->traceContext());
    }

    /** @dataProvider revisions */
    public function testOneServerKeepsItsUsersApart(Route $route): void
    {
        $contexts = [];
        $first = $this->serve(static function (array $arguments, CallContext $context) use (&$contexts): void {
            $contexts[] = $context;
            $contexts[0]->progress(count($contexts));
        }, $route);
        $first->headers = ['Authorization' => 'Bearer first'];
        $first->callTool(params: ['_meta' => ['progressToken' => 1, 'user' => 'first']]);

        $reply = (new Client($first->server, $route, '{}'))->callTool(params: ['_meta' => ['progressToken' => 1]]);

        self::assertSame([], $reply->events);
        self::assertSame([null, [], null], [
            $contexts[1]->header('Authorization'),
            $contexts[1]->clientCapabilities(),
            $contexts[1]->meta()['user'] ?? null,
        ]);
        self::assertSame(['Bearer first', 'first'], [
            $contexts[0]->header('Authorization'),
            $contexts[0]->meta()['user'],
        ]);
    }

    public function testAContextMadeByHandServesAUnitTest(): void
    {
        $context = new CallContext(elicitationResults: [['class' => 'first'], ['seat' => '1A']], elicitationContext: [
            'step' => 2,
        ]);
        $context->progress(1);
        $context->log('info', 'Unheard');

        self::assertSame([true, ['class' => 'first'], ['step' => 2]], [
            $context->hasElicitationResults(),
            $context->firstElicitationResult(),
            $context->elicitationContext,
        ]);
        self::assertSame([false, null, null], [
            $context->isCancelled(),
            $context->clientInfo(),
            $context->protocolVersion(),
        ]);
        self::assertSame([[], [], [], []], [
            $context->headers(),
            $context->meta(),
            $context->clientCapabilities(),
            $context->traceContext(),
        ]);
        self::assertSame($context->exchangeId(), $context->exchangeId());
        self::assertFalse((new CallContext(elicitationResults: []))->hasElicitationResults());
        self::assertNull((new CallContext())->firstElicitationResult());
    }

    /** The context is read after its request has ended, as a handler that keeps it would. */
    private function contextOf(Route $route, array $params = [], array $headers = []): CallContext
    {
        $kept = null;
        $client = $this->serve(static function (array $arguments, CallContext $context) use (&$kept): void {
            $kept = $context;
        }, $route);
        $client->headers = $headers;
        $client->callTool(params: $params)->result();

        return $kept;
    }
}
