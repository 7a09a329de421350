<?php

declare(strict_types=1);

namespace Shop;

use Petstack\Roxy\Attribute\AsCompletion;
use Petstack\Roxy\Attribute\AsResourceTemplate;
use Petstack\Roxy\Attribute\AsServer;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;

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
    ): Order|Result {
        if (!$context->hasElicitationResults()) {
            // A form with no fields: the user accepts or declines.
            return Result::elicit(sprintf('Place this order for $%.2f?', $this->store->total($lines) / 100), []);
        }

        // A client may send its answer twice. The id is the same both times, so there is one order.
        return $this->store->place($context->exchangeId(), $lines, $shipping);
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
