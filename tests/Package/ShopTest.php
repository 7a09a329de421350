<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Package;

use Petstack\Roxy\Server;
use Petstack\Roxy\Testing\TestClient;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Php;
use Shop\Shop;
use Shop\Store;

require_once dirname(__DIR__, 2) . '/examples/shop/autoload.php';

final class ShopTest extends ApiTestCase
{
    private const ORDER = ['lines' => [['sku' => 'TEA-GREEN', 'quantity' => 2], ['sku' => 'MUG']]];

    /**
     * @testWith ["2026-07-28"]
     *           ["2025-06-18"]
     *           ["2024-11-05"]
     */
    public function testProductsAreFoundAndRead(string $revision): void
    {
        $client = $this->client($revision);

        $client->call('search_products', ['query' => 'tea', 'limit' => 1])->assertData(
            'TEA-BLACK',
            at: 'products.0.sku',
        );
        $client->call('search_products', ['query' => ''])->assertError('query');
        $client->read('shop://products/MUG')->assertData(900, at: 'priceCents');
        $client->read('shop://products/HAT')->assertError('no product HAT');
        $client->complete('shop://products/{sku}', 'sku', 'tea')->assertData(['TEA-BLACK', 'TEA-GREEN']);
    }

    /**
     * @testWith ["2026-07-28"]
     *           ["2025-11-25"]
     */
    public function testAnOrderNeedsTheUsersConsent(string $revision): void
    {
        $client = $this->client($revision);

        $client->declining()->call('create_order', self::ORDER)->assertAsked('$18.00')->assertError('declined');
        $client
            ->answering()
            ->call('create_order', self::ORDER)
            ->assertData([
                'number' => 1,
                'lines' => [['sku' => 'TEA-GREEN', 'quantity' => 2], ['sku' => 'MUG', 'quantity' => 1]],
                'shipping' => 'standard',
                'totalCents' => 1800,
                'note' => '',
            ]);
    }

    public function testAReplayedAnswerOrdersOnce(): void
    {
        $client = $this->client()->answering();

        $client
            ->call('create_order', self::ORDER)
            ->assertData(1, at: 'number')
            ->replay()
            ->assertError('answered before');
        $client->read('shop://products/MUG')->assertData(2, at: 'stock');
        $client->call('create_order', self::ORDER)->assertData(2, at: 'number');
    }

    public function testAnOrderThatCannotBeFilledTakesNothing(): void
    {
        $client = $this->client()->answering();

        $client
            ->call('create_order', ['lines' => [['sku' => 'MUG'], ['sku' => 'MUG', 'quantity' => 3]]])
            ->assertError('Only 2');
        $client->read('shop://products/MUG')->assertData(3, at: 'stock');
    }

    public function testTheDemoAndTheServerRun(): void
    {
        $run = fn(string $script): string => Php::withExtension([
            '-d',
            "sys_temp_dir={$this->scratch}",
            dirname(__DIR__, 2) . "/examples/{$script}",
            'roxy.so',
        ])->cleanOutput();

        self::assertStringContainsString('"totalCents":1800', $run('demo.php'));
        self::assertSame('', trim($run('shop/server.php')));
    }

    private function client(string $revision = '2026-07-28'): TestClient
    {
        return new TestClient(
            (new Server(stateDir: "{$this->scratch}/state"))->register(new Shop(new Store())),
            $revision,
        );
    }
}
