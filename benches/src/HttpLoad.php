<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** Calls of `add` from wrk, over 32 connections. */
final class HttpLoad
{
    // wrk's own report rounds its figures, and has a unit for each size.
    private const REPORT = <<<'LUA'
        done = function(summary, latency)
            local errors = summary.errors
            local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
            print(string.format("failures %d rate %f p99 %d", failures, summary.requests / summary.duration * 1e6, latency:percentile(99)))
        end
        LUA;

    private readonly string $json;

    /** @var array<string, string> */
    private readonly array $headers;

    /** @var list<float> */
    private array $p99s = [];

    /**
     * Throws unless the server's reply is the sum.
     *
     * @param array<string, string> $headers Sent beside the usual ones.
     */
    public function __construct(
        private readonly WebServer $server,
        array $headers = [],
    ) {
        $this->json = Workload::request('tools/call', Workload::ADD);
        $this->headers = [...Workload::addHeaders(), ...$headers];
        Sum::check($this->reply(), id: 1);
    }

    /**
     * Loads the catalog on listen().
     *
     * @param string $options PHP source: the arguments of `new Server()`.
     * @param array<string, string> $headers
     */
    public static function onListen(string $options = '', array $headers = []): self
    {
        $code = new CatalogCode();
        $script = $code->script(<<<PHP
            \$server = new Server({$options});
            \$add = static fn(array \$arguments, CallContext \$context): Result => Result::text((string) (\$arguments['a'] + \$arguments['b']));
            foreach ({$code->plainDefinitions()} as \$tool) {
                \$server->tool(...\$tool, handler: \$add);
            }
            \$server->listen('127.0.0.1:0');
            PHP);

        return new self(WebServer::listen(new App($script)), $headers);
    }

    /** Compares requests a second; $target is how many times the baseline's rate this one must reach. */
    public function against(self $baseline, ?float $target): Outcome
    {
        return Rate::outcome(...Race::medians($this->rate(...), $baseline->rate(...), rounds: 7), target: $target);
    }

    public function reply(): string
    {
        return $this->server->request('POST', $this->headers, $this->json)->body();
    }

    /** Requests a second, over one round. */
    public function rate(): float
    {
        $app = $this->server->app;
        $lua = $app->workspace->write('post.lua', "wrk.method = 'POST'\nwrk.body = [[{$this->json}]]\n" . self::REPORT);
        $command = ['wrk', '--threads', '1', '--connections', '32', '--duration', '1s', '--script', $lua];
        foreach ($this->headers as $name => $value) {
            array_push($command, '--header', "{$name}: {$value}");
        }
        $report = $app->spawn([...$command, $this->server->url()])->finish();
        if (preg_match('/^failures 0 rate ([\d.]+) p99 (\d+)$/m', $report, $match) !== 1) {
            throw new \RuntimeException("wrk did not get clean replies:\n{$report}{$app->log()}");
        }
        $this->p99s[] = $match[2] * 1e3;

        return (float) $match[1];
    }

    /** In nanoseconds: the median of the rounds so far. */
    public function p99(): float
    {
        sort($this->p99s);

        return $this->p99s[intdiv(count($this->p99s), 2)];
    }
}
