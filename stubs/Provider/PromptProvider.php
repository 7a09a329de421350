<?php

declare(strict_types=1);

namespace Petstack\Roxy\Provider;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Prompt;

interface PromptProvider extends Provider
{
    /**
     * Skips $offset prompts and gives the next $limit, or all the rest, in a stable order.
     *
     * @return iterable<Prompt>
     */
    public function listPrompts(int $offset, ?int $limit, CallContext $context): iterable;

    public function findPrompt(string $name, CallContext $context): ?Prompt;
}
