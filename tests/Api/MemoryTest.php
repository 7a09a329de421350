<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Exception\NotFoundException;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Serialized;

final class MemoryTest extends ApiTestCase
{
    public static function cycles(): array
    {
        return [
            'a tool' => [static fn(Server $server, \Closure $held) => $server->tool('tool', 'A tool', [], $held)],
            'a lazy tool' => [
                static fn(Server $server, \Closure $held) => $server->lazyTool(
                    'tool',
                    'A tool',
                    [],
                    static fn() => $held,
                ),
            ],
            'a resource' => [static fn(Server $server, \Closure $held) => $server->resource('app://a', 'a', $held)],
            'a template' => [
                static fn(Server $server, \Closure $held) => $server->resourceTemplate('app://{a}', 'a', $held),
            ],
            'a completion' => [
                static fn(Server $server, \Closure $held) => $server->resourceTemplate(
                    'app://{a}',
                    'a',
                    'strlen',
                    completions: ['a' => $held],
                ),
            ],
            'a prompt' => [static fn(Server $server, \Closure $held) => $server->prompt('prompt', $held)],
            'a method' => [static fn(Server $server, \Closure $held) => $server->method('app/run', $held)],
            'a registry' => [static fn(Server $server) => $server->prompt('prompt', $server->registry()->tools(...))],
        ];
    }

    /** @dataProvider cycles */
    public function testAServerHeldByItsOwnHandlerIsCollected(\Closure $register): void
    {
        $server = $this->server();
        $register($server, static fn() => $server::class);
        (new Client($server))->callTool();
        $reference = \WeakReference::create($server);
        unset($server);
        gc_collect_cycles();

        self::assertNull($reference->get());
    }

    public function testACycleThroughAResultOrAContextIsCollected(): void
    {
        $holder = new \stdClass();
        $holder->result = Result::empty()->withStructured($holder);
        $holder->context = new CallContext(elicitationContext: $holder);
        $reference = \WeakReference::create($holder);
        unset($holder);
        gc_collect_cycles();

        self::assertNull($reference->get());
    }

    public function testAStreamThatIsNeverWrittenReleasesItsServer(): void
    {
        $holder = new \stdClass();
        $server = $this->serve(static fn() => $holder)->server;
        $holder->response = $server->handleHttp(Http::post(Json::message('tools/call', [
            'name' => 'tool',
            '_meta' => ['progressToken' => 1],
        ])));
        $reference = \WeakReference::create($server);
        unset($server, $holder);
        gc_collect_cycles();

        self::assertNull($reference->get());
    }

    public function testCollectingDuringACallFreesNothingInUse(): void
    {
        $client = $this->serve(static function (array $arguments, CallContext $context): string {
            gc_collect_cycles();

            return $arguments['list'][0] . $context->clientInfo()['name'];
        });

        self::assertSame('a test-client', $client->callTool('tool', ['list' => ['a ']])->text());
    }

    public static function outcomes(): array
    {
        return [
            'text' => [static fn(array $arguments) => Result::text($arguments['name'])],
            'data' => [
                static fn(array $arguments, CallContext $context) => [
                    $arguments,
                    $context->meta(),
                    $context->headers(),
                    new Serialized(static fn() => [$arguments]),
                ],
            ],
            'an ask' => [static fn(array $arguments) => Result::elicit('Name?', self::NAME_FORM, $arguments)],
            'an error' => [static fn(array $arguments) => throw new NotFoundException($arguments['name'])],
            'a failure' => [static fn(array $arguments) => throw new \RuntimeException($arguments['name'])],
            'unencodable data' => [static fn(array $arguments) => [$arguments, NAN]],
        ];
    }

    /** @dataProvider outcomes */
    public function testRepeatedRequestsLeaveNoMemoryBehind(\Closure $handler): void
    {
        $messages = [
            Json::message('tools/list'),
            Json::message('tools/call', ['name' => 'tool', 'arguments' => ['name' => 'Ada', 'rows' => [['id' => 1]]]]),
            Json::message('tools/call', ['name' => 'tool', 'arguments' => ['name' => ['wrong']]]),
            '{"type":"call_tool","name":"tool","arguments":{"name":"Ada"}}',
            '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"tool","arguments":{"rows":[{"cut":"off',
        ];
        $usage = [];
        for ($round = 0; $round < 3; $round++) {
            for ($request = 0; $request < 200; $request++) {
                $server = $this->server(logger: new \Psr\Log\NullLogger())->tool(
                    'tool',
                    'A tool',
                    self::NAME_FORM,
                    $handler,
                );
                array_map($server->handleRaw(...), $messages);
                $server->handleHttp(Http::post($messages[1]));
            }
            gc_collect_cycles();
            $usage[] = memory_get_usage();
        }

        // The smallest leak, repeated in every request of a round, would be larger.
        self::assertLessThan(200 * 8, $usage[2] - $usage[1]);
    }
}
