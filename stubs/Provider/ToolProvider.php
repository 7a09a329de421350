<?php

declare(strict_types=1);

namespace Petstack\Roxy\Provider;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Tool;

interface ToolProvider extends Provider
{
    /**
     * Skips $offset tools and gives the next $limit, or all the rest, in a stable order.
     *
     * @return iterable<Tool>
     */
    public function listTools(int $offset, ?int $limit, CallContext $context): iterable;

    public function findTool(string $name, CallContext $context): ?Tool;
}
