<?php

declare(strict_types=1);

namespace Petstack\Roxy\Content;

/** Points to a resource that the client may read. Clients before 2025-06-18 get it as text. */
final class ResourceLink implements Content
{
    /**
     * @param array<string, mixed>|null $annotations
     * @param array<string, mixed>|null $meta
     */
    public function __construct(
        public readonly string $uri,
        public readonly string $name,
        public readonly ?string $title = null,
        public readonly ?string $description = null,
        public readonly ?string $mimeType = null,
        public readonly ?int $size = null,
        public readonly ?array $annotations = null,
        public readonly ?array $meta = null,
    ) {}

    public function toArray(): array {}
}
