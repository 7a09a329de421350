<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/**
 * A resource whose handler is built at its first read.
 *
 * @phpstan-import-type Icon from Server
 */
final class LazyResource extends Resource
{
    /**
     * @param callable(): callable $factory
     * @param array<string, mixed>|null $annotations
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function __construct(
        string $uri,
        string $name,
        callable $factory,
        ?string $title = null,
        ?string $description = null,
        ?string $mimeType = null,
        ?int $size = null,
        ?array $annotations = null,
        ?array $icons = null,
        ?array $meta = null,
        ?CacheHint $cache = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
        ?View $view = null,
    ) {}
}
