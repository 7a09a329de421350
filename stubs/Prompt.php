<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/**
 * A message template that a user picks. Give it a handler, or extend it and override get().
 *
 * @phpstan-import-type Icon from Server
 */
class Prompt
{
    /**
     * @param (callable(array<string, string>, CallContext): mixed)|null $handler
     * @param list<PromptArgument> $arguments
     * @param array<string, list<string>|\Closure>|null $completions By argument: a list, which is
     *        filtered by what the user has typed, or a closure
     *        `(string $typed, array $otherArguments, CallContext $context): iterable<string>`.
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta Sent as `_meta`.
     * @param list<string>|null $scopes The caller must hold all of them to see or use this.
     * @param (callable(Principal, CallContext): bool)|null $authorize Only true lets the caller see or use this.
     * @param RateLimit|null $rateLimit For each principal.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        public readonly string $name,
        ?callable $handler = null,
        public readonly ?string $title = null,
        public readonly ?string $description = null,
        public readonly array $arguments = [],
        public readonly ?array $completions = null,
        public readonly ?array $icons = null,
        public readonly ?array $meta = null,
        public readonly ?array $scopes = null,
        ?callable $authorize = null,
        public readonly ?RateLimit $rateLimit = null,
    ) {}

    /** @param array<string, string> $arguments Holds every required argument, when the server calls. */
    public function get(array $arguments, CallContext $context): Result {}
}
