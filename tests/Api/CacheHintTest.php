<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CacheHint;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class CacheHintTest extends ApiTestCase
{
    private const STALE = [0, 'private'];

    /**
     * @testWith ["server/discover"]
     *           ["tools/list"]
     *           ["prompts/list"]
     *           ["resources/list"]
     *           ["resources/templates/list"]
     */
    public function testListsCarryTheServersHint(string $method): void
    {
        $hint = fn(?CacheHint $cache): array => self::hint((new Client($this->server(cache: $cache)))->request(
            $method,
        ));

        self::assertSame(self::STALE, $hint(null));
        self::assertSame([5000, 'private'], $hint(new CacheHint(5000)));
        self::assertSame([5000, 'public'], $hint(new CacheHint(5000, public: true)));
    }

    public function testAReadCarriesOnlyItsOwnHint(): void
    {
        $run = static fn() => 'ok';
        $client = $this->serve($run, cache: new CacheHint(5000, public: true));
        $client->server->resource(
            'app://logo',
            'logo',
            $run,
            cache: new CacheHint(60_000, public: true),
        )->resourceTemplate('app://users/{id}', 'user', $run, cache: new CacheHint(10));

        self::assertSame(self::STALE, self::hint($client->readResource('app://resource')));
        self::assertSame([60_000, 'public'], self::hint($client->readResource('app://logo')));
        self::assertSame([10, 'private'], self::hint($client->readResource('app://users/7')));
        self::assertSame([null, null], self::hint($client->callTool()));
    }

    public function testAReadThatNeededAnAnswerIsNotCacheable(): void
    {
        $read = static fn(
            string $uri,
            CallContext $context,
        ) => $context->firstElicitationResult()['name'] ?? Result::elicit('Name?', self::NAME_FORM);
        $client = new Client($this->server()->resource(
            'app://a',
            'a',
            $read,
            cache: new CacheHint(5000, public: true),
        ));

        self::assertSame([null, null], self::hint($client->readResource('app://a')));
        self::assertSame(
            self::STALE,
            self::hint((new Conversation($client, [Conversation::accept([
                'name' => 'Ada',
            ])]))->request('resources/read', ['uri' => 'app://a'])),
        );
    }

    /** @dataProvider handshakes */
    public function testEarlierRevisionsGetNoHints(Route $route): void
    {
        $client = $this->serve(static fn() => 'ok', $route, cache: new CacheHint(5000));

        self::assertSame([null, null], self::hint($client->request('tools/list')));
        self::assertSame([null, null], self::hint($client->readResource('app://resource')));
    }

    private static function hint(Reply $reply): array
    {
        $result = $reply->result();

        return [$result['ttlMs'] ?? null, $result['cacheScope'] ?? null];
    }
}
