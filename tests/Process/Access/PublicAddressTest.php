<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Door;
use PHPUnit\Framework\TestCase;

/** The port is taken, so nothing is ever exposed: an address that passes the guard fails to bind. */
final class PublicAddressTest extends TestCase
{
    /**
     * @testWith ["address", {"tokens": {"the-token-of-the-owner": "owner"}}, {}, "RuntimeException"]
     *           ["address", {"requirePrincipal": true}, {}, "RuntimeException"]
     *           ["address", {"rateLimit": [1, 60]}, {}, "InvalidArgumentException: .*public"]
     *           ["metrics", {"requirePrincipal": true}, {}, "InvalidArgumentException: .*public"]
     *           ["metrics", {}, {"public": true}, "RuntimeException"]
     */
    public function testAuthenticationOpensTheEndpointButNotTheMetrics(
        string $name,
        array $options,
        array $arguments,
        string $failure,
    ): void {
        $taken = stream_socket_server('tcp://127.0.0.1:0');
        $port = explode(':', stream_socket_get_name($taken, remote: false))[1];

        $this->expectExceptionMessageMatches("/Uncaught {$failure}/");

        Door::Listen->open(Door::Listen->app($options), [$name => "0.0.0.0:{$port}", ...$arguments]);
    }
}
