<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/**
 * A function that a model can call. Give it a handler, or extend it and override call().
 *
 * @phpstan-import-type Icon from Server
 */
class Tool
{
    /**
     * @param array<string, mixed> $inputSchema JSON Schema 2020-12, or draft-07 when it says so.
     * @param (callable(array<string, mixed>, CallContext): mixed)|null $handler
     * @param array<string, mixed>|null $outputSchema Structured content is checked against it.
     * @param array<string, string|bool>|null $annotations `title`, `readOnlyHint`, `destructiveHint`,
     *        `idempotentHint` and `openWorldHint`.
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta Sent as `_meta`.
     * @param list<string>|null $scopes The caller must hold all of them to see or use this.
     * @param (callable(Principal, CallContext): bool)|null $authorize Only true lets the caller see or use this.
     * @param RateLimit|null $rateLimit For each principal.
     * @param Task|bool|null $task Runs it as a task, for clients that have that extension. True is `new Task()`.
     * @param string|null $view The ui:// resource that shows its results.
     * @param list<'model'|'app'>|null $visibility Who is to call it. Default: both. This is no access rule.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        public readonly string $name,
        public readonly string $description,
        public readonly array $inputSchema,
        ?callable $handler = null,
        public readonly ?string $title = null,
        public readonly ?array $outputSchema = null,
        public readonly ?array $annotations = null,
        public readonly ?array $icons = null,
        public readonly ?array $meta = null,
        public readonly ?array $scopes = null,
        ?callable $authorize = null,
        public readonly ?RateLimit $rateLimit = null,
        Task|bool|null $task = null,
        ?string $view = null,
        ?array $visibility = null,
    ) {}

    /** @param array<string, mixed> $arguments Valid under the input schema, when the server calls. */
    public function call(array $arguments, CallContext $context): Result {}
}
