<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** One argument of a Prompt. */
final class PromptArgument
{
    public function __construct(
        public readonly string $name,
        public readonly ?string $title = null,
        public readonly ?string $description = null,
        public readonly bool $required = false,
    ) {}
}
