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

    public function testTheHandlerHasRunBeforeTheStreamIsRead(): void
    {
        $body = $this->stream();
        self::assertSame(['started', 'finished'], $this->steps);

        self::assertMatchesRegularExpression('~notifications/progress.*"text":"done"~s', $body->getContents());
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

    public function testAStreamThatIsClosedEarlyHasEnded(): void
    {
        $body = $this->stream();
        $body->read(7);

        $body->close();

        self::assertSame([true, false], [$body->eof(), $body->isReadable()]);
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
            $context->progress(1);
            $this->steps[] = 'finished';

            return 'done';
        }, ['progressToken' => 1])
            ->getBody();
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
