<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/**
 * The resources whose URIs match an RFC 6570 template. Give it a handler, or override read().
 *
 * @phpstan-import-type Icon from Server
 */
class ResourceTemplate
{
    /**
     * @param string $uriTemplate Any operator may be used, but no prefix modifier such as {x:3}.
     * @param (callable(string, array<string, string|list<string>>, CallContext): mixed)|null $handler
     * @param array<string, list<string>|\Closure>|null $completions By variable; see Prompt.
     * @param array<string, mixed>|null $annotations `audience`, `priority` and `lastModified`.
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta Sent as `_meta`.
     * @param list<string>|null $scopes The caller must hold all of them to see or use this.
     * @param (callable(Principal, CallContext): bool)|null $authorize Only true lets the caller see or use this.
     * @param RateLimit|null $rateLimit For each principal.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        public readonly string $uriTemplate,
        public readonly string $name,
        ?callable $handler = null,
        public readonly ?string $title = null,
        public readonly ?string $description = null,
        public readonly ?string $mimeType = null,
        public readonly ?array $completions = null,
        public readonly ?array $annotations = null,
        public readonly ?array $icons = null,
        public readonly ?array $meta = null,
        public readonly ?CacheHint $cache = null,
        public readonly ?array $scopes = null,
        ?callable $authorize = null,
        public readonly ?RateLimit $rateLimit = null,
    ) {}

    /**
     * @param array<string, string|list<string>> $variables Percent-decoded. An exploded variable is a
     *        list, and one that the URI leaves out is absent. A URI that would put a `..` segment or a
     *        NUL byte into a variable of its path matches no template.
     */
    public function read(string $uri, array $variables, CallContext $context): Result {}
}
