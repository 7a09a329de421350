<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** The official Rust SDK's server in benches/rmcp, on whichever runtime is fastest on this machine. */
final class Rmcp
{
    public static function onHttp(): HttpLoad
    {
        return self::fastest(array_map(static function (string $runtime): HttpLoad {
            $app = new App(self::binary());
            $process = $app->spawn([$app->script, 'http', $runtime]);

            return new HttpLoad(new WebServer($app, trim((string) $process->readLine()), [$process]));
        }, ['single', 'stealing', 'per-core']));
    }

    public static function onStdio(App $app): StdioLoad
    {
        return self::fastest(array_map(static fn(string $runtime): StdioLoad => (new StdioLoad($app->spawn([
            self::binary(),
            'stdio',
            $runtime,
        ])))->checked(), ['single', 'stealing']));
    }

    /** @param list<HttpLoad|StdioLoad> $loads */
    private static function fastest(array $loads): HttpLoad|StdioLoad
    {
        $rates = array_map(static fn(HttpLoad|StdioLoad $load): float => max($load->rate(), $load->rate()), $loads);

        return $loads[array_search(max($rates), $rates, strict: true)];
    }

    private static function binary(): string
    {
        $path = (string) getenv('ROXY_RMCP');

        return is_executable($path)
            ? $path
            : throw new \RuntimeException('set ROXY_RMCP to what scripts/build-rmcp prints');
    }
}
