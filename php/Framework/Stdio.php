<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Petstack\Roxy\Exception\RoxyException;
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
        $keep = static function () use ($build, &$server): bool {
            $server = $build();

            return true;
        };
        try {
            // What the server offers can depend on the tenant. This also reports a refusal before a client connects.
            $bridge->run(null, [], '{"jsonrpc":"2.0","id":0,"method":"ping"}', null, $keep);
        } catch (RoxyException $refusal) {
            throw new \RuntimeException(
                "{$refusal->getMessage()} Check --user, --header and --url, which is a path or a whole URL.",
                previous: $refusal,
            );
        }
        /** @var Server $server */
        $server->run();
    }
}
