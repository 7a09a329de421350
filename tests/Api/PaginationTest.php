<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Shelf;

final class PaginationTest extends ApiTestCase
{
    /** @dataProvider routes */
    public function testWithoutAPageSizeEverythingIsListed(Route $route): void
    {
        $result = (new Client($this->serverWith(range(1, 60)), $route))
            ->request('tools/list')
            ->result();

        self::assertCount(60, $result['tools']);
        self::assertArrayNotHasKey('nextCursor', $result);
    }

    public static function lists(): iterable
    {
        $kinds = ['tools', 'resources', 'resourceTemplates', 'prompts'];

        return Route::cross([Route::Raw, Route::HandshakeHttp], array_combine($kinds, array_chunk($kinds, 1)));
    }

    /** @dataProvider lists */
    public function testPagesCoverTheListWithNoEmptyLastPage(Route $route, string $kind): void
    {
        foreach ([[['1', '2'], ['3', '4'], ['5']], [['1', '2'], ['3', '4']]] as $pages) {
            self::assertSame($pages, self::pages(
                fn() => $this->serverWith(array_merge(...$pages), pageSize: 2),
                $route,
                $kind,
            ));
        }
    }

    /**
     * @testWith ["tools"]
     *           ["resources"]
     *           ["prompts"]
     */
    public function testPagesRunOnThroughProviders(string $kind): void
    {
        foreach (range(1, 9) as $pageSize) {
            $build = fn() => $this
                ->serverWith([1, 2], pageSize: $pageSize)
                ->addProvider(new Shelf(['a', 'b', 'c', 'd']))
                ->addProvider(new Shelf([]))
                ->addProvider(new Shelf(['e', 'f']));

            self::assertSame(array_chunk(str_split('12abcdef'), $pageSize), self::pages($build, Route::Raw, $kind));
        }
    }

    public function testAProviderIsAskedForLittleMoreThanAPage(): void
    {
        $shelf = new Shelf(array_map(strval(...), range(1, 100)));

        (new Client($this->server(pageSize: 10)->addProvider($shelf)))->list('tools');

        self::assertMatchesRegularExpression('/^list 0 1[01]$/', implode(', ', $shelf->queries));
    }

    public function testTheEnvelopeHasNoPages(): void
    {
        self::assertCount(
            5,
            (new Client($this->serverWith(range(1, 5), pageSize: 2), Route::EnvelopeRaw))->list('tools'),
        );
    }

    /**
     * @testWith ["not a cursor"]
     *           ["-1"]
     *           [7]
     */
    public function testABadCursorIsRefused(mixed $cursor): void
    {
        $reply = (new Client($this->serverWith([1], pageSize: 2)))->request('tools/list', ['cursor' => $cursor]);

        self::assertMentions($reply->error(-32602), 'cursor');
    }

    public function testACursorBeyondAShrunkenListGivesAnEmptyPage(): void
    {
        $cursor = (new Client($this->serverWith(range(1, 5), pageSize: 4)))
            ->request('tools/list')
            ->result()['nextCursor'];

        self::assertSame(
            [],
            (new Client($this->serverWith([1], pageSize: 4)))
                ->request('tools/list', ['cursor' => $cursor])
                ->result()['tools'],
        );
    }

    private function serverWith(array $names, mixed ...$options): Server
    {
        $run = static fn() => null;
        $server = $this->server(...$options);
        foreach (array_map(strval(...), $names) as $name) {
            $server
                ->tool($name, 'A tool', [], $run)
                ->prompt($name, $run)
                ->resource("app://{$name}", $name, $run)
                ->resourceTemplate("app://{$name}/{id}", $name, $run);
        }

        return $server;
    }

    /** Each page comes from a new server, as under PHP-FPM. */
    private static function pages(\Closure $build, Route $route, string $kind): array
    {
        $pages = [];
        $params = [];
        do {
            $result = (new Client($build(), $route))
                ->request(Client::listMethod($kind), $params)
                ->result();
            $pages[] = array_column($result[$kind], 'name');
            $params = ['cursor' => $result['nextCursor'] ?? null];
        } while ($params['cursor'] !== null && count($pages) < 20);

        return $pages;
    }
}
