<?php

declare(strict_types=1);

namespace Petstack\Roxy\Attribute;

/**
 * Adds JSON Schema keywords to those derived from the type of a parameter or a property.
 */
#[\Attribute(\Attribute::TARGET_PROPERTY | \Attribute::TARGET_PARAMETER)]
final class Schema
{
    /**
     * @param list<mixed>|null $enum
     * @param list<mixed>|null $examples
     * @param array<string, mixed>|null $keywords Any others, such as `x-mcp-header`.
     */
    public function __construct(
        public readonly ?string $description = null,
        public readonly ?string $title = null,
        public readonly int|float|null $minimum = null,
        public readonly int|float|null $maximum = null,
        public readonly int|float|null $exclusiveMinimum = null,
        public readonly int|float|null $exclusiveMaximum = null,
        public readonly int|float|null $multipleOf = null,
        public readonly ?int $minLength = null,
        public readonly ?int $maxLength = null,
        public readonly ?string $pattern = null,
        public readonly ?string $format = null,
        public readonly ?int $minItems = null,
        public readonly ?int $maxItems = null,
        public readonly ?bool $uniqueItems = null,
        public readonly ?array $enum = null,
        public readonly ?array $examples = null,
        public readonly ?bool $deprecated = null,
        public readonly ?array $keywords = null,
    ) {}
}
