<?php

declare(strict_types=1);

namespace Petstack\Roxy\Client;

use Petstack\Roxy\Exception\ClientException;

/** What a tool answered. */
final class ToolResult
{
    /**
     * @param string $text The text blocks, joined by line breaks.
     * @param list<array<string, mixed>> $content Every block as it was sent. Binary data is base64.
     * @param mixed $structured The structured content, as json_decode($json, true) gives it.
     * @param array<string, mixed> $meta The result's `_meta`.
     * @param ClientException|null $exception From callTools(), why this call has no result.
     */
    public function __construct(
        public readonly string $text = '',
        public readonly array $content = [],
        public readonly mixed $structured = null,
        public readonly bool $isError = false,
        public readonly array $meta = [],
        public readonly ?ClientException $exception = null,
    ) {}
}
