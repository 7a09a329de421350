<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\Child;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;

/** Pipelined calls of `add`. Requests are made beforehand and replies only counted, to keep the driver cheap. */
final class StdioLoad
{
    /** Two batches are in flight. They and their replies fit in a pipe, so neither side blocks the other. */
    private const BATCH = 100;
    private const BATCHES = 300;

    /** @var list<string> */
    private readonly array $batches;

    public function __construct(
        private readonly Child $server,
    ) {
        $line = static fn(int $id): string => (
            Json::encode(Era::Stateless->request($id, 'tools/call', Workload::ADD)) . "\n"
        );
        $this->batches = array_map(
            implode(...),
            array_chunk(array_map($line, range(1, self::BATCH * self::BATCHES)), self::BATCH),
        );
    }

    /** Throws unless every request of a round gets its sum, in whatever order. */
    public function checked(): self
    {
        $replies = [];
        foreach (explode("\n", trim(implode('', $this->round()))) as $reply) {
            $replies[Json::decode($reply)['id'] ?? 0] = $reply;
        }
        foreach (range(1, self::BATCH * self::BATCHES) as $id) {
            Sum::check($replies[$id] ?? '{}', $id);
        }

        return $this;
    }

    /** Requests a second, over one round. */
    public function rate(): float
    {
        $start = hrtime(true);
        $this->round();

        return (self::BATCH * self::BATCHES * 1e9) / (hrtime(true) - $start);
    }

    /** @return list<string> The output, in the pieces that it came in. */
    private function round(): array
    {
        $pieces = [];
        $pending = 0;
        foreach ($this->batches as $index => $batch) {
            $this->server->write($batch);
            $pending += self::BATCH;
            while ($pending > ($index === (self::BATCHES - 1) ? 0 : self::BATCH)) {
                $piece = $this->server->read();
                // A server may begin its output with a blank line.
                $pending -= substr_count($pieces === [] ? ltrim($piece) : $piece, "\n");
                $pieces[] = $piece;
            }
        }

        return $pieces;
    }
}
