<?php

declare(strict_types=1);

namespace Petstack\Roxy\Attribute;

/**
 * Suggests values for an argument. The first parameter gets what the user has typed, and later ones get
 * the other arguments by name. It returns an iterable of strings.
 */
#[\Attribute(\Attribute::TARGET_CLASS
| \Attribute::TARGET_FUNCTION
| \Attribute::TARGET_METHOD
| \Attribute::IS_REPEATABLE)]
final class AsCompletion
{
    /**
     * @param string|null $prompt With neither this nor $uriTemplate, it is for each prompt and template
     *        of its own class that has the argument.
     */
    public function __construct(
        public readonly string $argument,
        public readonly ?string $prompt = null,
        public readonly ?string $uriTemplate = null,
    ) {}
}
