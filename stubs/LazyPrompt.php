<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/**
 * A prompt whose handler is built at its first use.
 *
 * @phpstan-import-type Icon from Server
 */
final class LazyPrompt extends Prompt
{
    /**
     * @param callable(): callable $factory
     * @param list<PromptArgument> $arguments
     * @param array<string, list<string>|\Closure>|null $completions
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function __construct(
        string $name,
        callable $factory,
        ?string $title = null,
        ?string $description = null,
        array $arguments = [],
        ?array $completions = null,
        ?array $icons = null,
        ?array $meta = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
    ) {}
}
