<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** What the HTML of a ui:// resource may do. By default a host lets it reach no network. */
final class View
{
    /**
     * @param list<string> $connectDomains Origins for fetch() and WebSockets, such as https://*.example.com.
     * @param list<string> $resourceDomains Origins of scripts, styles, images, fonts and media.
     * @param list<string> $frameDomains Origins of nested frames.
     * @param list<string> $baseUriDomains Origins that a base element may name.
     * @param list<'camera'|'microphone'|'geolocation'|'clipboardWrite'> $permissions
     * @param string|null $domain An origin of the view's own, in the form that the host defines.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        public readonly array $connectDomains = [],
        public readonly array $resourceDomains = [],
        public readonly array $frameDomains = [],
        public readonly array $baseUriDomains = [],
        public readonly array $permissions = [],
        public readonly ?string $domain = null,
        public readonly ?bool $prefersBorder = null,
    ) {}
}
