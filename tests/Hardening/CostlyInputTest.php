<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Hardening\Support\CappedTestCase;
use Petstack\Roxy\Tests\Hardening\Support\Chain;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/**
 * Messages within every limit, shaped to take the most time, stack or memory.
 *
 * @group capped
 */
final class CostlyInputTest extends CappedTestCase
{
    public function testKeysThatCollideInPhpsArrays(): void
    {
        $keys = array_reduce(
            range(1, 18),
            static fn(array $keys): array => [...preg_replace('/^/', 'Ez', $keys), ...preg_replace('/^/', 'FY', $keys)],
            [''],
        );
        $server = $this->server()->register(
            /** @param array<string, int> $map */
            #[AsTool('tool')] static fn(array $map): string => (string) count($map),
        );

        self::assertSame(
            (string) (1 << 18),
            self::call(new Client($server), '{"map":{"' . implode('":1,"', $keys) . '":1}}')->text(),
        );
    }

    public function testAKeyThatIsRepeatedOnEveryLevel(): void
    {
        $arguments = self::nest('{"a":1,"a":', '[' . str_repeat('0,', 7_000_000) . '0]', '}', 500);

        $reply = self::call($this->serveSchema(['type' => 'object', 'required' => ['b']], maxDepth: 512), $arguments);

        self::assertMentions($reply->toolError(), 'b: is required');
    }

    /**
     * @testWith [128, 6]
     *           [512, 1]
     */
    public function testAFaultAtTheBottomOfADeepValueInAFiber(int $depth, int $alternatives): void
    {
        $list = ['type' => 'array', 'items' => ['$ref' => '#/properties/value']];
        $schema = array_reduce(
            range(1, $alternatives),
            static fn(array $inner): array => ['anyOf' => [$inner, ['type' => 'integer']]],
            $list,
        );
        $client = $this->serveSchema(self::holding($schema), maxDepth: $depth);
        $fiber = new \Fiber(self::call(...));

        $fiber->start($client, '{"value":' . self::nest('[', '"text"', ']', $depth - 3) . '}');

        self::assertMentions($fiber->getReturn()->toolError(), 'value[0][0]');
    }

    public function testAFaultBeneathUnionsWhoseMembersAllFit(): void
    {
        $client = new Client($this->server()->register(#[AsTool('tool')] static fn(Chain $chain): string => 'ok'));

        $reply = self::call($client, '{"chain":' . self::nest('{"next":', '{"at":"no date"}', '}', 100) . '}');

        self::assertMentions($reply->toolError(), 'chain.next.next');
    }

    public function testAResultThatDoublesOnEveryLevel(): void
    {
        $this->leave(32 << 20);

        $this
            ->serve(static fn() => array_reduce(range(1, 100), static fn(mixed $half): array => [$half, $half]))
            ->callTool()
            ->internalError();

        self::assertMentions($this->log->text(), 'memory_limit');
    }

    public function testAnAnswerTooBigForTheMemoryThatIsLeft(): void
    {
        $client = $this->serve(
            static fn(array $_, CallContext $context) => (
                $context->answer('form') ?? Result::elicit('Who?', self::NAME_FORM, key: 'form')
            ),
        );
        $answer = Json::raw(
            '{"action":"accept","content":{"name":"Ada","more":[' . str_repeat('{"a":1},', 500_000) . '0]}}',
        );
        $body = Json::message('tools/call', $client->withMeta([
            'name' => 'tool',
            'inputResponses' => ['form' => $answer],
        ]));
        $this->leave(16 << 20);

        self::assertMentions($client->send($body)->error(-32600), 'memory_limit');
    }

    public function testAnIdTooBigForTheMemoryThatIsLeft(): void
    {
        $client = $this->serveSchema([], Route::HandshakeRaw);
        $body = Json::message('tools/call', ['name' => 'tool'], str_repeat('x', 15 << 20));
        // The gaps between what is kept add up to enough, but a string needs its room in one piece.
        $kept = array_map(static fn(): string => str_repeat('x', 100_000), range(1, 400));
        $kept = array_column(array_chunk($kept, 10), 0);
        $this->leave(8 << 20);

        self::assertMentions($client->send($body)->error(-32600), 'memory_limit');
    }

    private static function call(Client $client, string $arguments): Reply
    {
        return $client->send(
            '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"tool","arguments":' . $arguments . '}}',
        );
    }

    private function leave(int $bytes): void
    {
        gc_mem_caches();
        $this->iniSet('memory_limit', (string) max(memory_get_usage(true), memory_get_usage() + $bytes));
    }
}
