<?php

declare(strict_types=1);

namespace Petstack\Roxy\Content;

final class AudioContent implements Content
{
    /**
     * @param string $data The bytes themselves, not base64.
     * @param array<string, mixed>|null $annotations
     * @param array<string, mixed>|null $meta
     */
    public function __construct(
        public readonly string $data,
        public readonly string $mimeType,
        public readonly ?array $annotations = null,
        public readonly ?array $meta = null,
    ) {}

    public function toArray(): array {}
}
