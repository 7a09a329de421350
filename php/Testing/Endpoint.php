<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

use Petstack\Roxy\Server;

/**
 * Where a TestClient's requests go.
 *
 * @internal
 */
interface Endpoint
{
    /** The server whose tools' schemas say which arguments are repeated in headers. */
    public function server(): Server;

    /** Does what a queue's worker would, and says whether the task was there to be run. */
    public function runTask(string $id): bool;

    /**
     * @param array<string, string> $headers
     * @param \Closure(string): void $write Gets the pieces of the response, if that is an event stream.
     */
    public function post(array $headers, string $body, \Closure $write): Posted;
}
