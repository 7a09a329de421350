<?php

declare(strict_types=1);

namespace Petstack\Roxy\Provider;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Resource;

interface ResourceProvider extends Provider
{
    /**
     * Skips $offset resources and gives the next $limit, or all the rest, in a stable order.
     *
     * @return iterable<Resource>
     */
    public function listResources(int $offset, ?int $limit, CallContext $context): iterable;

    public function findResource(string $uri, CallContext $context): ?Resource;
}
