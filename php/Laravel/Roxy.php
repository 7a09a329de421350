<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Server;

final class Roxy
{
    /** Builds a server of config/roxy.php. Outside the local environment it refuses callers without a principal. */
    public static function server(string $name = ServerOptions::DEFAULT_SERVER): Server
    {
        return (new ServerFactory($name))->create();
    }
}
