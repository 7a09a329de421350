<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Serialized;

/** A handler may suspend, call its own server, or change it. */
final class ReentryTest extends ApiTestCase
{
    /** @dataProvider routes */
    public function testAHandlerCallsItsOwnServer(Route $route): void
    {
        $client = $this->serve(static function (array $arguments) use (&$client): string {
            $depth = $arguments['depth'];
            $inner = $depth === 0
                ? ''
                : (new Client($client->server))
                    ->callTool('tool', ['depth' => $depth - 1])
                    ->text();

            return "{$inner}{$arguments['depth']}";
        }, $route);

        self::assertSame('0123', $client->callTool('tool', ['depth' => 3])->text());
    }

    public function testAToolRemovesItselfWhileItRuns(): void
    {
        $server = $this->server();
        $word = str_repeat('still here', 2);
        $server->tool(
            'tool',
            'A tool',
            [],
            static function () use ($server, $word): array {
                $server->removeTool('tool');
                foreach (range(1, 100) as $number) {
                    $server->tool("added_{$number}", 'Added', [], static fn() => 'added');
                }
                gc_collect_cycles();

                return ['value' => $word];
            },
            outputSchema: self::holding(['type' => 'string']),
        );
        $client = new Client($server);

        self::assertSameJson(['value' => $word], $client->callTool()->structuredJson());
        self::assertSame('added', $client->callTool('added_100')->text());
        $client->callTool()->error(-32602);
    }

    public function testCallsInFibersFinishInAnyOrder(): void
    {
        $server = $this->serve(
            static fn(array $arguments, CallContext $context) => (
                \Fiber::suspend() . " {$arguments['n']} {$context->header('X-User')}"
            ),
        )->server;
        $level = ob_get_level();
        $fibers = [];
        foreach (['ada', 'bob', 'cy'] as $n => $user) {
            $client = new Client($server, Route::Http);
            $client->headers = ['X-User' => $user];
            $fibers[$n] = new \Fiber(static fn() => $client->callTool('tool', ['n' => $n])->text());
            $fibers[$n]->start();
        }
        foreach ([1, 0, 2] as $n) {
            $fibers[$n]->resume('resumed');
        }

        self::assertSame(
            ['resumed 0 ada', 'resumed 1 bob', 'resumed 2 cy'],
            array_map(static fn(\Fiber $fiber) => $fiber->getReturn(), $fibers),
        );
        self::assertSame($level, ob_get_level());
    }

    public function testOutputOutsideASuspendedCallIsNotCaptured(): void
    {
        $fiber = new \Fiber(
            $this->serve(static fn(array $arguments) => \Fiber::suspend(count($arguments)))->callTool(...),
        );
        $this->expectOutputString('from the event loop');

        $fiber->start();
        echo 'from the event loop';
        $fiber->resume('done');

        self::assertSame([], $this->log->records);
    }

    public function testAFiberDestroyedInsideAHandlerUnwinds(): void
    {
        $steps = [];
        $client = $this->serve(static function (array $arguments) use (&$steps): string {
            try {
                return $arguments === [] ? \Fiber::suspend() : 'ok';
            } finally {
                $steps[] = 'finally';
            }
        });
        $fiber = new \Fiber(static function () use ($client, &$steps): void {
            $client->callTool();
            $steps[] = 'went on';
        });
        $fiber->start();
        unset($fiber);

        self::assertSame(['finally'], $steps);
        self::assertSame([], $this->log->records);
        self::assertSame('ok', $client->callTool('tool', ['wait' => false])->text());
    }

    public function testAnExceptionThrownIntoAFiberReachesTheHandler(): void
    {
        $fiber = new \Fiber(
            $this->serve(static fn(array $arguments) => \Fiber::suspend(count($arguments)))->callTool(...),
        );
        $fiber->start();
        $fiber->throw(new RoxyException('Timed out'));

        self::assertSame('Timed out', $fiber->getReturn()->toolError());
    }

    public function testEncodingMayReenterTheServerAndChangeTheData(): void
    {
        $data = new \stdClass();
        $client = $this->serve(static fn(array $arguments) => $arguments === [] ? $data : 'inner');
        $data->first = new Serialized(static function () use ($client, $data): string {
            foreach (range(1, 50) as $number) {
                $data->{"grown{$number}"} = $number;
            }

            return (new Client($client->server))
                ->callTool('tool', ['inner' => true])
                ->text();
        });
        $data->second = 'kept';

        $structured = $client->callTool()->result()['structuredContent'];

        self::assertSame(['inner', 'kept'], [$structured['first'], $structured['second']]);
    }

    public function testADestructorThatThrowsDoesNotBreakTheServer(): void
    {
        $client = $this->serve(static fn(array $arguments) => (
            $arguments !== []
                ? 'ok'
                : new class {
                    public function __destruct()
                    {
                        throw new \RuntimeException('from a destructor');
                    }
                }
        ));

        $client->callTool();

        self::assertMentions($this->log->text(), 'from a destructor');
        self::assertSame('ok', $client->callTool('tool', ['again' => true])->text());
    }
}
