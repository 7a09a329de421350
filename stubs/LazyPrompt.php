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
    ) {}
}
