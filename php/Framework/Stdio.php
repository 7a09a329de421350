<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Petstack\Roxy\Server;

/**
 * What the stdio commands do once they have read their options.
 *
 * @internal
 */
final class Stdio
{
    /** @param \Closure(): Server $build */
    public static function serve(Bridge $bridge, Destination $destination, \Closure $build): void
    {
        $bridge->destination = $destination;
        $server = null;
        // What the server offers can depend on the tenant. This also reports a refusal before a client connects.
        $bridge->run(null, [], '{"jsonrpc":"2.0","id":0,"method":"ping"}', null, static function () use (
            $build,
            &$server,
        ): bool {
            $server = $build();

            return true;
        });
        /** @var Server $server */
        $server->run();
    }
}
