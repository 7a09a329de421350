<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** The record that the tools `hold` and `record` keep of their runs. */
final class Runs
{
    /** @return array<string, list<int>> For each call's label, the processes that began to run it. */
    public static function of(App $app): array
    {
        $runs = [];
        foreach ($app->workspace->lines('runs') as $line) {
            [$label, $pid] = explode(' ', $line);
            $runs[$label][] = (int) $pid;
        }

        return $runs;
    }

    /**
     * Starts a call that runs until the test writes the file `gate`, or cancels it.
     *
     * @return array{Call, int} The call, and the process that it is running in.
     */
    public static function hold(App $app, Client $client, string $label = 'held'): array
    {
        $call = $client->call('hold', ['label' => $label]);
        Wait::until("{$label} runs", static fn(): bool => array_key_exists($label, self::of($app)));

        return [$call, self::of($app)[$label][0]];
    }
}
