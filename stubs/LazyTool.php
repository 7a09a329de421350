<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/**
 * A tool whose handler is built at its first call.
 *
 * @phpstan-import-type Icon from Server
 */
final class LazyTool extends Tool
{
    /**
     * @param array<string, mixed> $inputSchema
     * @param callable(): callable $factory
     * @param array<string, mixed>|null $outputSchema
     * @param array<string, string|bool>|null $annotations
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function __construct(
        string $name,
        string $description,
        array $inputSchema,
        callable $factory,
        ?string $title = null,
        ?array $outputSchema = null,
        ?array $annotations = null,
        ?array $icons = null,
        ?array $meta = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
        Task|bool|null $task = null,
        ?string $view = null,
        ?array $visibility = null,
    ) {}
}
