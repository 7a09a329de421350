<?php

declare(strict_types=1);

namespace Petstack\Roxy\Content;

/** A block of a Result. */
interface Content
{
    /**
     * A class of your own returns the array of a TextContent or a ResourceLink.
     *
     * @return array<string, mixed>
     */
    public function toArray(): array;
}
