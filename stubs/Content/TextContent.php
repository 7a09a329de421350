<?php

declare(strict_types=1);

namespace Petstack\Roxy\Content;

final class TextContent implements Content
{
    /**
     * @param array<string, mixed>|null $annotations `audience`, `priority` and `lastModified`.
     * @param array<string, mixed>|null $meta Sent as `_meta`.
     */
    public function __construct(
        public readonly string $text,
        public readonly ?array $annotations = null,
        public readonly ?array $meta = null,
    ) {}

    public function toArray(): array {}
}
