<?php

declare(strict_types=1);

namespace Petstack\Roxy\Attribute;

use Petstack\Roxy\Server;

/**
 * Describes the server. An option that was given to Server's constructor is kept.
 *
 * @phpstan-import-type Icon from Server
 */
#[\Attribute(\Attribute::TARGET_CLASS)]
final class AsServer
{
    /**
     * @param list<Icon>|null $icons
     */
    public function __construct(
        public readonly ?string $name = null,
        public readonly ?string $version = null,
        public readonly ?string $title = null,
        public readonly ?string $description = null,
        public readonly ?string $websiteUrl = null,
        public readonly ?array $icons = null,
        public readonly ?string $instructions = null,
    ) {}
}
