<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class CompletionTest extends ApiTestCase
{
    private const PROMPT = ['type' => 'ref/prompt', 'name' => 'prompt'];

    private const TEMPLATE = ['type' => 'ref/resource', 'uri' => 'app://{city}/{street}'];

    public static function references(): iterable
    {
        return Route::cross([...Route::REVISIONS, Route::HandshakeRaw], [
            'a prompt' => [self::PROMPT],
            'a template' => [self::TEMPLATE],
        ]);
    }

    /** @dataProvider references */
    public function testAListIsFilteredByWhatWasTyped(Route $route, array $ref): void
    {
        $client = $this->serveCompletion(['Paris', 'Oslo', 'Parma'], $route);

        self::assertSame(['Paris', 'Parma'], self::complete($client, $ref, 'Par')->result()['completion']['values']);
        self::assertSame(['Oslo'], self::complete($client, $ref, 'os')->result()['completion']['values']);
        self::assertCount(3, self::complete($client, $ref, '')->result()['completion']['values']);
        self::assertSame([], self::complete($client, $ref, 'Par', 'street')->result()['completion']['values']);
    }

    /** @dataProvider references */
    public function testAClosureSeesTheOtherArguments(Route $route, array $ref): void
    {
        $client = $this->serveCompletion(static fn(string $typed, array $others, CallContext $context) => [
            5 => "not {$typed}",
            2 => $others['street'],
            9 => $context->protocolVersion(),
        ], $route);

        self::assertSame(
            ['not Par', 'High', $route->revision()],
            self::complete($client, $ref, 'Par')->result()['completion']['values'],
        );
    }

    /**
     * @testWith [100]
     *           [101]
     */
    public function testAtMostAHundredValuesAreSent(int $count): void
    {
        $client = $this->serveCompletion(array_map(strval(...), range(1, $count)));

        $completion = self::complete($client, self::PROMPT, '')->result()['completion'];

        self::assertSame([100, $count, $count > 100], [
            count($completion['values']),
            $completion['total'],
            $completion['hasMore'],
        ]);
    }

    public function testAnEndlessGeneratorIsCutShort(): void
    {
        $client = $this->serveCompletion(static function (): \Generator {
            for ($number = 0; $number < 1_000_000; $number++) {
                yield "City {$number}";
            }
            throw new \LogicException('Read to the end');
        });

        self::assertTrue(self::complete($client, self::PROMPT, '')->result()['completion']['hasMore']);
    }

    public function testAFailingClosureIsAnInternalError(): void
    {
        foreach ([
            static fn() => throw new \Exception('Broken'),
            static fn() => 'Paris',
            static fn() => [['Paris']],
        ] as $closure) {
            self::complete($this->serveCompletion($closure), self::PROMPT, '')->internalError();
        }
    }

    /**
     * @testWith [{"type": "ref/prompt", "name": "missing"}]
     *           [{"type": "ref/resource", "uri": "app://missing/{x}"}]
     *           [{"type": "ref/tool", "name": "prompt"}]
     *           [{"type": "ref/prompt"}]
     */
    public function testAnUnknownReferenceIsRefused(array $ref): void
    {
        self::complete($this->serveCompletion(['Paris']), $ref, '')->error(-32602);
    }

    private function serveCompletion(array|\Closure $source, Route $route = Route::Raw): Client
    {
        $run = static fn() => null;
        $server = $this
            ->server()
            ->prompt(
                'prompt',
                $run,
                arguments: [new PromptArgument('city'), new PromptArgument('street')],
                completions: ['city' => $source],
            )
            ->resourceTemplate(self::TEMPLATE['uri'], 'address', $run, completions: ['city' => $source]);

        return new Client($server, $route);
    }

    private static function complete(Client $client, array $ref, string $typed, string $argument = 'city'): Reply
    {
        return $client->request('completion/complete', [
            'ref' => $ref,
            'argument' => ['name' => $argument, 'value' => $typed],
            'context' => ['arguments' => ['street' => 'High']],
        ]);
    }
}
