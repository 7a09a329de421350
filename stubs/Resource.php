<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/**
 * Data at one URI. Give it a handler, or extend it and override read().
 *
 * @phpstan-import-type Icon from Server
 */
class Resource
{
    /**
     * @param (callable(string, CallContext): mixed)|null $handler
     * @param int|null $size In bytes.
     * @param array<string, mixed>|null $annotations `audience`, `priority` and `lastModified`.
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta Sent as `_meta`.
     * @param CacheHint|null $cache How clients may cache what they read.
     * @param list<string>|null $scopes The caller must hold all of them to see or use this.
     * @param (callable(Principal, CallContext): bool)|null $authorize Only true lets the caller see or use this.
     * @param RateLimit|null $rateLimit For each principal.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        public readonly string $uri,
        public readonly string $name,
        ?callable $handler = null,
        public readonly ?string $title = null,
        public readonly ?string $description = null,
        public readonly ?string $mimeType = null,
        public readonly ?int $size = null,
        public readonly ?array $annotations = null,
        public readonly ?array $icons = null,
        public readonly ?array $meta = null,
        public readonly ?CacheHint $cache = null,
        public readonly ?array $scopes = null,
        ?callable $authorize = null,
        public readonly ?RateLimit $rateLimit = null,
        ?View $view = null,
    ) {}

    public function read(string $uri, CallContext $context): Result {}
}
