<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\LazyTool;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Resource;
use Petstack\Roxy\ResourceTemplate;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\MemoryTransport;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tool;

/** Code written for roxy-php works unchanged. */
final class ReferenceUsageTest extends ApiTestCase
{
    private const OPERANDS = [
        'type' => 'object',
        'properties' => ['a' => ['type' => 'number'], 'b' => ['type' => 'number']],
        'required' => ['a', 'b'],
    ];

    /** @dataProvider routes */
    public function testClosuresAreRegisteredInAChain(Route $route): void
    {
        $server = $this->server();
        $chained = $server->tool(
            name: 'add',
            description: 'Sums',
            inputSchema: self::OPERANDS,
            outputSchema: ['type' => 'object', 'properties' => ['sum' => ['type' => 'number']]],
            handler: static fn(array $args, CallContext $ctx): Result => Result::text('Summed')->withStructured([
                'sum' => $args['a'] + $args['b'],
            ]),
        )->resource(
            uri: 'app://motd',
            name: 'motd',
            handler: static fn(string $uri, CallContext $ctx): Result => Result::text("At {$uri}"),
            mimeType: 'text/plain',
        )->prompt(
            name: 'greet',
            handler: static fn(array $args, CallContext $ctx): Result => Result::text("Hi {$args['who']}"),
            arguments: [new PromptArgument(name: 'who', required: true)],
        );
        $client = new Client($server, $route);

        self::assertSame($server, $chained);
        self::assertSame('Summed', $client->callTool('add', ['a' => 2, 'b' => 3])->text());
        self::assertSame('At app://motd', $client->readResource('app://motd')->text());
        self::assertSame('Hi Ada', $client->getPrompt('greet', ['who' => 'Ada'])->text());
    }

    /** @dataProvider routes */
    public function testSubclassesBringTheirOwnDependencies(Route $route): void
    {
        $tool = new class(10, self::OPERANDS) extends Tool {
            public function __construct(
                private readonly int $bonus,
                array $schema,
            ) {
                parent::__construct(name: 'add', description: 'Sums', inputSchema: $schema);
            }

            public function call(array $arguments, CallContext $context): Result
            {
                return Result::text((string) ($arguments['a'] + $arguments['b'] + $this->bonus));
            }
        };
        $resource = new class(uri: 'app://motd', name: 'motd') extends Resource {
            public function read(string $uri, CallContext $context): Result
            {
                return Result::text("{$this->name} at {$uri}");
            }
        };
        $prompt = new class(name: 'greet') extends Prompt {
            public function get(array $arguments, CallContext $context): Result
            {
                return Result::text("{$this->name} {$arguments['who']}");
            }
        };
        $client = new Client($this->server()->addTool($tool)->addResource($resource)->addPrompt($prompt), $route);

        self::assertSame('15', $client->callTool('add', ['a' => 2, 'b' => 3])->text());
        self::assertSame('motd at app://motd', $client->readResource('app://motd')->text());
        self::assertSame('greet Ada', $client->getPrompt('greet', ['who' => 'Ada'])->text());
    }

    public function testAnOverrideCanWrapItsHandler(): void
    {
        $tool = new class('tool', 'Wraps', self::ANY_OBJECT, static fn() => 'inner') extends Tool {
            public function call(array $arguments, CallContext $context): Result
            {
                return parent::call($arguments, $context)->withText('outer');
            }
        };

        self::assertSame("inner\nouter", (new Client($this->server()->addTool($tool)))->callTool()->text());
    }

    public function testDefinitionsCanBeCalledWithoutAServer(): void
    {
        $context = new CallContext(requestId: 'r1');
        $echo = static fn(mixed ...$given): string => Json::encode(array_slice($given, 0, -1)) . end($given)->requestId;
        $text = static fn(Result $result): string => $result->toArray()['content'][0]['text'];

        self::assertSame('[{"a":1}]r1', $text((new Tool('tool', 'A tool', [], $echo))->call(['a' => 1], $context)));
        self::assertSame('["app://a"]r1', $text((new Resource('app://a', 'a', $echo))->read('app://a', $context)));
        self::assertSame(
            '["app://b",{"x":"b"}]r1',
            $text((new ResourceTemplate('app://{x}', 'x', $echo))->read('app://b', ['x' => 'b'], $context)),
        );
        self::assertSame('[{"a":"b"}]r1', $text((new Prompt('prompt', $echo))->get(['a' => 'b'], $context)));
        self::assertSame(
            '[[]]r1',
            $text((new LazyTool('tool', 'A tool', [], static fn() => $echo))->call([], $context)),
        );
    }

    public function testRunAnswersOneMessageFromItsTransport(): void
    {
        $transport = new MemoryTransport(Json::message('ping'));
        $server = new Server($transport);
        $server->run();
        $transport->message = Json::message('notifications/initialized', id: null);
        $server->run();

        self::assertCount(1, $transport->written);
        self::assertSameJson('{"jsonrpc":"2.0","id":1,"result":{}}', $transport->written[0]);
    }

    public static function callables(): array
    {
        $service = new class {
            public static function build(): string
            {
                return 'called';
            }

            public function __invoke(): string
            {
                return 'called';
            }

            public function __call(string $name, array $arguments): string
            {
                return $name;
            }

            public static function __callStatic(string $name, array $arguments): string
            {
                return $name;
            }
        };

        return [
            'an invokable object' => [$service],
            'an object and a method' => [[$service, '__invoke']],
            'a class and a static method' => [[$service::class, 'build']],
            'a first-class callable' => [$service::build(...)],
            'a method served by __call' => [[$service, 'called']],
            'a method served by __callStatic' => [[$service::class, 'called']],
        ];
    }

    /** @dataProvider callables */
    public function testAnyCallableIsAHandler(callable $handler): void
    {
        $client = $this->serve($handler);

        self::assertSame(['called', 'called'], [$client->callTool()->text(), $client->callTool()->text()]);
    }

    public function testAPrivateMethodIsAHandlerForTheClassThatRegistersIt(): void
    {
        $server = $this->server()->tool('tool', 'A tool', [], [$this, 'privateHandler']);

        self::assertSame('private', (new Client($server))->callTool()->text());
    }

    private function privateHandler(): string
    {
        return 'private';
    }
}
