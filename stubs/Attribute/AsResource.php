<?php

declare(strict_types=1);

namespace Petstack\Roxy\Attribute;

use Petstack\Roxy\CacheHint;
use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Server;
use Petstack\Roxy\View;

/**
 * Makes a method, a closure or an invokable class a resource. A parameter named $uri gets the URI.
 *
 * @phpstan-import-type Icon from Server
 */
#[\Attribute(\Attribute::TARGET_CLASS
| \Attribute::TARGET_FUNCTION
| \Attribute::TARGET_METHOD
| \Attribute::IS_REPEATABLE)]
final class AsResource
{
    /**
     * @param string|null $name Default: the method's name in snake case.
     * @param string|null $description Default: the docblock's text.
     * @param array<string, mixed>|null $annotations `audience`, `priority` and `lastModified`.
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta Sent as `_meta`.
     * @param list<string>|null $scopes The caller must hold all of them to see or use this.
     * @param string|array{class-string, string}|null $authorize Names a function or static method; see Tool.
     */
    public function __construct(
        public readonly string $uri,
        public readonly ?string $name = null,
        public readonly ?string $description = null,
        public readonly ?string $title = null,
        public readonly ?string $mimeType = null,
        public readonly ?int $size = null,
        public readonly ?array $annotations = null,
        public readonly ?array $icons = null,
        public readonly ?array $meta = null,
        public readonly ?CacheHint $cache = null,
        public readonly ?array $scopes = null,
        public readonly string|array|null $authorize = null,
        public readonly ?RateLimit $rateLimit = null,
        public readonly ?View $view = null,
    ) {}
}
