<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** What Server::handleHttp() needs to know of an HTTP request. */
final class HttpRequest
{
    /**
     * @param array<string, string|list<string|null>> $headers Names in any case; include Host.
     * @param string $path Needed only to serve OAuth's metadata.
     */
    public function __construct(
        public readonly string $method,
        #[\SensitiveParameter]
        public readonly array $headers = [],
        public readonly string $body = '',
        public readonly string $path = '',
    ) {}
}
