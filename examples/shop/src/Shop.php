<?php

declare(strict_types=1);

namespace Shop;

use Petstack\Roxy\Attribute\AsCompletion;
use Petstack\Roxy\Attribute\AsResource;
use Petstack\Roxy\Attribute\AsResourceTemplate;
use Petstack\Roxy\Attribute\AsServer;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\View;

#[AsServer(name: 'shop', instructions: 'Search for products, then order them by SKU.')]
final class Shop
{
    public function __construct(
        private readonly Store $store,
    ) {}

    /**
     * Finds products by name or SKU.
     *
     * @param non-empty-string $query
     * @param int<1, 50> $limit
     * @return array{products: list<Product>}
     */
    #[AsTool(readOnly: true)]
    public function searchProducts(string $query, int $limit = 10): array
    {
        return ['products' => $this->store->search($query, $limit)];
    }

    /**
     * Places an order, once the user has agreed to its price.
     *
     * @param non-empty-list<Line> $lines
     */
    #[AsTool(destructive: false)]
    public function createOrder(
        CallContext $context,
        array $lines,
        Shipping $shipping = Shipping::Standard,
        string $note = '',
    ): Order|Result {
        if (!$context->hasElicitationResults()) {
            // A form with no fields: the user accepts or declines.
            return Result::elicit(sprintf('Place this order for $%.2f?', $this->store->total($lines) / 100), []);
        }

        // The id is the same in every round, so it ties the order to the call that placed it.
        return $this->store->place($context->exchangeId(), $lines, $shipping, $note);
    }

    /**
     * Shows the latest orders.
     *
     * @param int<1, 50> $limit
     * @return array{orders: list<Order>}
     */
    #[AsTool(readOnly: true, view: 'ui://shop/orders')]
    public function recentOrders(int $limit = 10): array
    {
        return ['orders' => $this->store->recentOrders($limit)];
    }

    /** Changes how an order is shipped, for the button in the view. */
    #[AsTool(idempotent: true, visibility: ['app'])]
    public function changeShipping(int $number, Shipping $shipping): Order
    {
        return $this->store->changeShipping($number, $shipping);
    }

    /** The table that a host shows for recent_orders. */
    #[AsResource('ui://shop/orders', view: new View(prefersBorder: true))]
    public function ordersView(): string
    {
        return (string) file_get_contents(dirname(__DIR__) . '/orders.html');
    }

    /** A product, with its price and stock. */
    #[AsResourceTemplate('shop://products/{sku}', mimeType: 'application/json')]
    public function product(string $sku): Product
    {
        return $this->store->product($sku);
    }

    /** @return list<string> */
    #[AsCompletion('sku')]
    public function skus(string $typed): array
    {
        return array_column($this->store->search($typed, limit: 100), 'sku');
    }
}
