<?php

declare(strict_types=1);

namespace Petstack\Roxy\Attribute;

/**
 * Takes a parameter from the server's container. It is in no schema, and no client can supply it.
 */
#[\Attribute(\Attribute::TARGET_PROPERTY | \Attribute::TARGET_PARAMETER)]
final class Inject
{
    /**
     * @param string|null $id Default: the parameter's class.
     */
    public function __construct(
        public readonly ?string $id = null,
    ) {}
}
