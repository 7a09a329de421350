<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Package;

use Nyholm\Psr7\Factory\Psr17Factory;
use Nyholm\Psr7\ServerRequest;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Transport\Psr7Adapter;
use PHPUnit\Framework\TestCase;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\StreamInterface;

require_once __DIR__ . '/Support/load.php';

final class Psr7AdapterTest extends TestCase
{
    /** @var list<string> What the streaming handler has done so far. */
    private array $steps = [];

    public function testCarriesTheRequestAndThePlainReply(): void
    {
        $response = self::call(
            static fn(array $arguments, CallContext $context): ?string => $context->header('x-tenant'),
            headers: ['X-Tenant' => 'acme'],
        );

        self::assertSame([200, 'application/json'], [
            $response->getStatusCode(),
            $response->getHeaderLine('Content-Type'),
        ]);
        self::assertSame('acme', Json::decode($response->getBody()->getContents())['result']['content'][0]['text']);
    }

    public function testCarriesARefusal(): void
    {
        $response = self::call(static fn(): string => 'unreached', headers: ['Origin' => 'https://other.example']);

        self::assertSame(403, $response->getStatusCode());
    }

    public function testTheHandlerRunsOnlyAsFarAsTheStreamIsRead(): void
    {
        $body = $this->stream();
        self::assertSame([], $this->steps);

        self::readUntil('notifications/progress', $body);
        self::assertSame(['started'], $this->steps);
        self::assertFalse($body->eof());

        self::assertStringContainsString('"text":"done"', $body->getContents());
        self::assertSame(['started', 'finished'], $this->steps);
        self::assertTrue($body->eof());
    }

    public function testSmallReadsGiveTheSameBytesAsOneCast(): void
    {
        $body = $this->stream();
        $pieces = [];
        while (!$body->eof()) {
            $pieces[] = $body->read(7);
        }

        self::assertSame((string) $this->stream(), implode('', $pieces));
        self::assertSame(7, max(array_map(strlen(...), $pieces)));
        self::assertSame(strlen(implode('', $pieces)), $body->tell());
    }

    public function testClosingTheStreamCancelsTheCall(): void
    {
        $body = $this->stream();
        self::readUntil('notifications/progress', $body);

        $body->close();

        self::assertSame(['started', 'cancelled'], $this->steps);
        self::assertSame([true, false], [$body->eof(), $body->isReadable()]);
    }

    public function testDroppingTheStreamUnwindsTheHandler(): void
    {
        $body = $this->stream();
        self::readUntil('notifications/progress', $body);

        unset($body);

        self::assertCount(2, $this->steps);
    }

    public function testAnEventFromTheHandlersOwnFiberDoesNotPauseThatFiber(): void
    {
        $body = (string) self::call(static function (array $arguments, CallContext $context): string {
            $fiber = new \Fiber(static fn() => $context->progress(1));
            $fiber->start();

            return $fiber->isTerminated() ? 'ran through' : 'paused';
        }, ['progressToken' => 1])
            ->getBody();

        self::assertMatchesRegularExpression('~notifications/progress.*ran through~s', $body);
    }

    public function testAStreamCanBeNeitherRewoundNorWritten(): void
    {
        $body = $this->stream();
        self::assertSame([false, false, null], [$body->isSeekable(), $body->isWritable(), $body->getSize()]);

        $this->expectException(\RuntimeException::class);
        $body->rewind();
    }

    private function stream(): StreamInterface
    {
        return self::call(function (array $arguments, CallContext $context): string {
            $this->steps[] = 'started';
            try {
                $context->progress(1);
            } finally {
                $this->steps[] = $context->isCancelled() ? 'cancelled' : 'finished';
            }

            return 'done';
        }, ['progressToken' => 1])
            ->getBody();
    }

    private static function readUntil(string $text, StreamInterface $body): void
    {
        $read = '';
        while (!str_contains($read, $text)) {
            self::assertFalse($body->eof(), "The stream ended with no {$text}.");
            $read .= $body->read(4096);
        }
    }

    private static function call(\Closure $handler, array $meta = [], array $headers = []): ResponseInterface
    {
        $factory = new Psr17Factory();
        $adapter = new Psr7Adapter(
            (new Server())->tool('work', 'Works', ['type' => 'object'], $handler),
            $factory,
            $factory,
        );
        $message = Era::Stateless->request(1, 'tools/call', ['name' => 'work', '_meta' => $meta]);
        $headers += [
            'Content-Type' => 'application/json',
            'Accept' => 'application/json, text/event-stream',
            ...Era::Stateless->headers($message),
        ];

        return $adapter->handle(new ServerRequest('POST', 'https://mcp.example/mcp', $headers, Json::encode($message)));
    }
}
