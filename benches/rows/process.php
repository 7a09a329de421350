<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// What a whole process costs. Unless a row says otherwise, the baseline is PHP with no php.ini and no extension.

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Php;

$app = new App(__DIR__ . '/../add-server.php');
$add = Workload::request('tools/call', Workload::ADD) . "\n";
$sum = Plain::text(Workload::plainAdd(), $add);

$idle = ['-n', '-r', 'echo "\n"; fgets(STDIN);'];
$bare = [PHP_BINARY, ...$idle];
$loaded = Php::command([], ...$idle);
$server = Php::command([], '-n', $app->script);

/** @return \Closure(): int Nanoseconds from spawning a command to its first line. */
$firstLine = static fn(array $command, string $input = ''): \Closure => static function () use (
    $app,
    $command,
    $input,
): int {
    $start = hrtime(true);
    $child = $app->spawn($command);
    $child->write($input);
    $child->readLine();

    return hrtime(true) - $start;
};

$idleRss = static function (array $command) use ($app): int {
    $child = $app->spawn($command);
    $child->readLine();

    return $child->statistic('VmRSS');
};

return [
    'load_time' => static fn(): Outcome => Outcome::overhead(
        ...Race::medians($firstLine($loaded), $firstLine($bare), rounds: 61),
        allowedMs: 2,
    ),

    'load_memory' => static fn(): Outcome => Outcome::growth($idleRss($loaded), $idleRss($bare), allowedMiB: 3),

    'stdio_first_reply' => static function () use ($app, $add, $sum, $server, $bare, $firstLine): Outcome {
        $child = $app->spawn($server);
        $child->write($add);
        Race::checkReplies($child->finish(), $sum);

        return Outcome::overhead(
            ...Race::medians($firstLine($server, $add), $firstLine($bare), rounds: 61),
            allowedMs: 5,
        );
    },

    // The baseline is rmcp.
    'stdio_pipelined' => static function () use ($app, $server): Outcome {
        $roxy = (new StdioLoad($app->spawn($server)))->checked();
        [$roxyRate, $rmcpRate] = Race::medians($roxy->rate(...), Rmcp::onStdio($app)->rate(...), rounds: 11);
        // `cat` does no work, so its rate is the most that the driver can measure.
        if ((new StdioLoad($app->spawn(['cat'])))->rate() < (max($roxyRate, $rmcpRate) * 1.5)) {
            throw new \RuntimeException('the driver is too slow to measure these servers');
        }

        return Rate::outcome($roxyRate, $rmcpRate, target: 2);
    },

    // The baseline is the same stdio server after its first 10,000 calls.
    'million_calls' => static function () use ($app, $add, $sum, $server): Outcome {
        $child = $app->spawn($server);
        // A hundred requests, and their replies, fit in a pipe, so neither side blocks the other.
        $rssAfter = static function (int $calls) use ($child, $add, $sum): int {
            for ($done = 0; $done < $calls; $done += 100) {
                $child->write(str_repeat($add, 100));
                $replies = array_map(static fn(): string => (string) $child->readLine(), range(1, 100));
                Race::checkReplies($replies[99], $sum);
            }

            return $child->statistic('VmRSS');
        };
        $warm = $rssAfter(10_000);

        return Outcome::growth($rssAfter(1_000_000), $warm, allowedMiB: 1);
    },
];
