<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Exception\InvalidRequestException;
use Petstack\Roxy\Exception\NotFoundException;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Transport\Transport;
use Psr\Log\AbstractLogger;

final class ErrorTest extends ApiTestCase
{
    public static function deliberateErrors(): iterable
    {
        return Route::cross(Route::cases(), [
            'not found' => [static fn() => throw new NotFoundException('Sorry'), 404],
            'invalid' => [static fn() => throw new InvalidRequestException('Sorry'), 400],
            'no code' => [static fn() => throw new RoxyException('Sorry'), 400],
            'unprocessable' => [static fn() => Result::error(422, 'Sorry'), 422],
            'a custom code' => [static fn() => throw new RoxyException('Sorry', 418), 418],
            'a subclass' => [static fn() => throw new class('Sorry', 409) extends RoxyException {}, 409],
        ]);
    }

    /** @dataProvider deliberateErrors */
    public function testADeliberateErrorReachesTheClient(Route $route, \Closure $handler, int $code): void
    {
        $client = $this->serve($handler, $route);
        $promptCode = in_array($code, [400, 404, 422], true) ? -32602 : $code;
        $resourceCode = $code === 404 && !$route->isStateless() ? -32002 : $promptCode;

        self::assertSame('Sorry', $client->callTool()->toolError($code));
        self::assertSame('Sorry', $client->getPrompt('prompt')->refusal($promptCode, $code));
        self::assertSame('Sorry', $client->readResource('app://resource')->refusal($resourceCode, $code));
        self::assertSame([], $this->log->records);
    }

    public static function everyCall(): iterable
    {
        return Route::cross(Route::cases(), self::calls());
    }

    /** @dataProvider everyCall */
    public function testAnyOtherThrowableIsLoggedAndHidden(Route $route, string $method, array $params): void
    {
        $failure = new \PDOException('password is hunter2', previous: new \Error('cause'));
        $reply = $this->serve(static fn() => throw $failure, $route)->request($method, $params);

        self::assertSame(
            1,
            preg_match('/\b[0-9a-f]{8,}\b/', $reply->internalError(), $reference),
            'The message refers to the log entry.',
        );
        self::assertDoesNotMatchRegularExpression('/hunter2|PDOException|\.php/', $reply->body);
        self::assertSame(['error'], array_column($this->log->records, 'level'));
        self::assertSame($failure, $this->log->records[0]['context']['exception']);
        self::assertMentions($this->log->text(), $reference[0]);
    }

    /** @dataProvider dialects */
    public function testDebugShowsTheCause(Route $route): void
    {
        $reply = $this->serve(static fn() => intdiv(1, 0), $route, debug: true)->callTool();

        $reply->internalError();
        self::assertMentions($reply->body, 'DivisionByZeroError', 'Division by zero');
    }

    /** @dataProvider routes */
    public function testUnknownNamesAreProtocolErrors(Route $route): void
    {
        $client = $this->serve(static fn() => 'ok', $route);

        self::assertMentions($client->callTool('missing')->refusal(-32602, 404), 'missing');
        self::assertMentions($client->getPrompt('missing')->refusal(-32602, 404), 'missing');
        $client->readResource('app://missing')->refusal($route->isStateless() ? -32602 : -32002, 404);
        $client->request('missing/method')->refusal(-32601, 400);
        self::assertSame('ok', $client->callTool()->text());
    }

    public function testALongUnknownNameIsNotEchoedWhole(): void
    {
        $client = new Client($this->server());
        $name = str_repeat('é', 50_000);

        self::assertLessThan(
            2000,
            strlen($client->callTool($name)->error(-32602) . $client->request($name)->error(-32601)),
        );
    }

    public function testAHandlerWithTheWrongSignatureIsAnInternalError(): void
    {
        $this
            ->serve(static fn(int $number) => $number)
            ->callTool()
            ->internalError();

        self::assertMentions($this->log->text(), '$number');
    }

    public function testWithoutALoggerTheWholeFailureGoesToTheErrorLog(): void
    {
        $this->iniSet('error_log', "{$this->scratch}/error.log");

        $this
            ->serve(static fn() => throw new \DomainException('outer', 0, new \Error('inner')), logger: null)
            ->callTool()
            ->internalError();

        self::assertMentions(
            file_get_contents("{$this->scratch}/error.log"),
            'DomainException',
            'outer',
            'inner',
            __FILE__,
            '#0',
        );
    }

    public function testALoggerThatThrowsLosesNeitherTheReplyNorTheFailure(): void
    {
        $this->iniSet('error_log', "{$this->scratch}/error.log");
        $logger = new class extends AbstractLogger {
            public function log(mixed $level, mixed $message, array $context = []): void
            {
                throw new \RuntimeException('disk full');
            }
        };

        $this
            ->serve(static fn() => throw new \Exception('original'), logger: $logger)
            ->callTool()
            ->internalError();

        self::assertMentions(file_get_contents("{$this->scratch}/error.log"), 'original');
    }

    public function testAnExceptionWithOddInsidesIsStillReported(): void
    {
        $this->iniSet('error_log', "{$this->scratch}/error.log");
        $odd = new class extends \Exception {
            protected $code = 'HY000';
            protected $message = ['not', 'text'];

            public function __toString(): string
            {
                throw new \LogicException('unprintable');
            }
        };

        $this
            ->serve(static fn() => throw $odd, logger: null)
            ->callTool()
            ->internalError();

        self::assertFileExists("{$this->scratch}/error.log");
    }

    public function testAnExceptionFromATransportReachesTheCallerOfRun(): void
    {
        $transport = $this->createStub(Transport::class);
        $transport->method('read')->willThrowException(new \UnderflowException('closed'));

        self::assertThrows(\UnderflowException::class, (new Server($transport))->run(...), 'closed');
    }
}
