<?php

declare(strict_types=1);

namespace Petstack\Roxy\Content;

/** The contents of a resource, as either text or bytes. */
final class EmbeddedResource implements Content
{
    /**
     * @param string|null $uri Null, from a resource's handler, stands for the URI being read.
     * @param string|null $blob The bytes themselves, not base64.
     * @param array<string, mixed>|null $annotations
     * @param array<string, mixed>|null $meta
     */
    public function __construct(
        public readonly ?string $uri,
        public readonly ?string $text = null,
        public readonly ?string $blob = null,
        public readonly ?string $mimeType = null,
        public readonly ?array $annotations = null,
        public readonly ?array $meta = null,
    ) {}

    public function toArray(): array {}
}
