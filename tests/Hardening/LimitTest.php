<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\OAuth;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Tests\Hardening\Support\CappedTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Access\SigningKey;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/**
 * The stated limits, just below and far above.
 *
 * @group capped
 */
final class LimitTest extends CappedTestCase
{
    public function testMessageSize(): void
    {
        $send = fn(int $bytes): Reply => $this->serveSchema([])->send(str_pad(Json::message('ping'), $bytes));

        self::assertSame([], $send(16 << 20)->result());
        self::assertMentions($send(256 << 20)->error(-32600), 'maxMessageBytes');
    }

    public function testNestingOfAMessage(): void
    {
        $call = fn(int $depth): Reply => $this->serveSchema([], maxDepth: 512)->callTool('tool', self::nest(
            '{"a":',
            '1',
            '}',
            $depth - 2,
        ));

        self::assertSame('ok', $call(512)->text());
        self::assertMentions($call(2_000_000)->error(-32600), 'maxDepth');
    }

    public function testBatchLength(): void
    {
        $send = fn(int $length): Reply => $this->serveSchema([], Route::March2025)->send(
            '[' . implode(',', array_fill(0, $length, Json::message('ping'))) . ']',
        );

        self::assertCount(100, $send(100)->at());
        self::assertMentions($send(300_000)->error(-32600), 'maxBatchLength');
    }

    public function testNestingOfAResult(): void
    {
        $call = fn(int $depth): Reply => $this->serve(static fn() => array_reduce(
            range(1, $depth),
            static fn(mixed $inner): array => [$inner],
        ))->send(Json::message('tools/call', ['name' => 'tool']));

        self::assertSame(self::nest('[', 'null', ']', 512), $call(512)->text());
        $call(10_000)->internalError();
        self::assertMentions($this->log->text(), 'more than 512');
    }

    public function testFaultsInAValidationError(): void
    {
        $schema = ['type' => 'object', 'additionalProperties' => ['enum' => range(1000, 2000)]];
        $faults = fn(int $count): array => array_slice(
            explode(
                "\n",
                $this
                    ->serveSchema($schema)
                    ->callTool('tool', array_fill_keys(range(1, $count), str_repeat('x', 120)))
                    ->toolError(),
            ),
            1,
        );

        self::assertCount(10, $faults(10));
        $many = $faults(100_000);
        self::assertSame(['- and more'], array_slice($many, 10));
        self::assertLessThanOrEqual(400 + strlen('- …'), max(array_map(strlen(...), $many)));
    }

    public function testQuotedText(): void
    {
        $refusal = fn(int $bytes): string => $this
            ->serveSchema([])
            ->send(Json::message(str_repeat('x', $bytes)))
            ->error(-32601);

        self::assertStringEndsWith(' ' . str_repeat('x', 120), $refusal(120));
        self::assertLessThan(150, strlen($refusal(15 << 20)));
    }

    public function testBacktracking(): void
    {
        $call = fn(int $length): Reply => $this->serveSchema(self::holding([
            'pattern' => '^(?:(a+)+\1b|a+)$',
        ]))->callTool('tool', ['value' => str_repeat('a', $length)]);

        self::assertSame('ok', $call(10)->text());
        self::assertMentions($call(1_000_000)->toolError(), 'value: expected');
    }

    public function testPlacesThatRepairKnows(): void
    {
        $call = function (int $places): Reply {
            $names = preg_replace('/^/', 'p', range(1, $places));
            $schema = ['type' => 'object', 'properties' => array_fill_keys($names, ['type' => 'integer'])];

            return $this->serveSchema($schema)->callTool('tool', array_fill_keys($names, '1'));
        };

        self::assertSame('ok', $call(8190)->text());
        self::assertMentions($call(30_000)->toolError(), 'expected integer');
    }

    public function testChainsOfReferences(): void
    {
        $call = function (int $length, mixed $value): Reply {
            $links = array_map(static fn(int $next): array => ['$ref' => "#/\$defs/{$next}"], range(1, $length - 1));
            $schema = self::holding(['$ref' => '#/$defs/0']) + ['$defs' => (object) [...$links, ['type' => 'integer']]];

            return $this->serveSchema($schema)->callTool('tool', ['value' => $value]);
        };

        self::assertSame(['ok', 'ok'], [$call(63, '1')->text(), $call(3000, 1)->text()]);
        self::assertMentions($call(3000, '1')->toolError(), 'expected integer');
    }

    public function testLengthOfAUri(): void
    {
        $server = $this->server()->resourceTemplate('a://{+a}/{+b}{/c*}{?d*}', 'greedy', static fn() => 'ok');
        $read = static fn(int $bytes): Reply => (new Client($server))->readResource(str_pad('a://', $bytes, 'a/'));

        self::assertSame('ok', $read(64 << 10)->text());
        self::assertMentions($read(4 << 20)->refusal(), 'a://a/a');
    }

    public function testCompletionValues(): void
    {
        $complete = fn(int $count): array => (new Client($this->server()->prompt(
            'prompt',
            static fn() => '',
            arguments: [new PromptArgument('n')],
            completions: ['n' => static fn() => range(1, $count)],
        )))
            ->request('completion/complete', [
                'ref' => ['type' => 'ref/prompt', 'name' => 'prompt'],
                'argument' => ['name' => 'n', 'value' => ''],
            ])
            ->result()['completion'];

        foreach ([100, 2_000_000] as $count) {
            ['values' => $values, 'total' => $total] = $complete($count);
            self::assertSame([100, $count], [count($values), $total]);
        }
    }

    public function testSubscribedResources(): void
    {
        $client = $this->serveSchema([], Route::Http, subscriptions: true);
        $client->server->resourceTemplate('app://{n}', 'any', static fn() => '');
        $client->onEvent = static fn(): bool => false;
        $listen =
            static fn(int $count): Reply => $client->request('subscriptions/listen', ['notifications' => ['resourceSubscriptions' => preg_replace(
                '/^/',
                'app://',
                range(1, $count),
            )]]);

        self::assertCount(
            1000,
            Json::decode($listen(1000)->events[0])['params']['notifications']['resourceSubscriptions'],
        );
        self::assertMentions($listen(500_000)->refusal(), '1000');
    }

    public function testTheIdOfAMalformedMessage(): void
    {
        $id = fn(int $bytes): ?string => $this->serveSchema([])->send(
            '{"jsonrpc":"2.0","id":"' . str_repeat('x', $bytes - 2) . '",',
        )->at('id');

        self::assertSame([1022, null], [strlen($id(1024)), $id(15 << 20)]);
    }

    public function testASessionId(): void
    {
        $client = $this->serve(static fn(array $_, CallContext $context): array => [
            $context->sessionId,
            $context->clientInfo(),
        ]);
        $call = static fn(string $id): array => Json::decode(
            Route::HandshakeHttp->deliver($client->server, Json::message('tools/call', ['name' => 'tool']), [
                'Mcp-Session-Id' => $id,
            ])->text(),
        );
        $open = static fn(int $bytes): string => $client->server->handleHttp(Http::post(Json::message('initialize', [
            'protocolVersion' => '2025-11-25',
            'clientInfo' => [...Client::INFO, 'title' => str_repeat('x', $bytes)],
        ])))->headers['mcp-session-id'];

        self::assertSame([900, Client::INFO], [strlen($call($open(900))[1]['title']), $call($open(15 << 20))[1]]);
        self::assertSame([2048, null], [strlen($call(str_repeat('x', 2048))[0]), $call(str_repeat('x', 15 << 20))[0]]);
    }

    public function testNotificationsThatAreHeld(): void
    {
        $heard = function (int $count): int {
            $client = $this->serve(static function (array $_, CallContext $context) use ($count): void {
                for ($step = 0; $step < $count; $step++) {
                    $context->log('error', str_repeat('x', 1000));
                }
            }, Route::HandshakeHttp);
            $client->request('logging/setLevel', ['level' => 'debug']);

            return count($client->send(Json::message('tools/call', ['name' => 'tool']))->events);
        };

        self::assertSame(900, $heard(900));
        self::assertLessThan(1049, $heard(300_000));
    }

    public function testTokensAndKeys(): void
    {
        $issuer = new Issuer();
        $call = function (int $tokenBytes, int $keyBytes) use ($issuer): Reply {
            $issuer->serve("/keys{$keyBytes}", [
                'keys' => [SigningKey::named()->jwk()],
                'padding' => str_repeat('x', $keyBytes),
            ]);
            $oauth = new OAuth(...$issuer->settings(), jwksUri: "{$issuer->keysUrl}{$keyBytes}");

            return (new Caller($this->serveSchema([], oauth: $oauth)->server, $issuer->token(['padding' => str_repeat(
                'x',
                $tokenBytes,
            )])))->call();
        };

        self::assertSame('ok', $call(11 << 10, 1020 << 10)->text());
        $call(8 << 20, 0)->error(401);
        $call(0, 16 << 20)->internalError();
    }

    public function testChainedExceptions(): void
    {
        $logged = function (int $count): int {
            $this->iniSet('error_log', "{$this->scratch}/{$count}");
            $this
                ->serve(
                    static fn() => throw array_reduce(
                        range(1, $count),
                        static fn(?\Exception $cause) => new \LogicException('A link.', previous: $cause),
                    ),
                    logger: null,
                )
                ->callTool()
                ->internalError();

            return substr_count(file_get_contents("{$this->scratch}/{$count}"), 'A link.');
        };

        self::assertSame([8, 8], [$logged(8), $logged(1000)]);
    }

    public function testAQueryForTools(): void
    {
        $search = fn(int $length): Reply => $this->serveSchema(
            [],
            toolSearch: true,
        )->callTool('search_tools', ['query' => str_pad('tool', $length, ' a b c')]);

        self::assertMentions($search(1000)->text(), 'A tool');
        self::assertMentions($search(15 << 20)->toolError(), '1000');
    }
}
