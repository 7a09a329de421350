<?php

declare(strict_types=1);

namespace App\Probe;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Attribute\Inject;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

/** The tools that both applications have. */
trait Probe
{
    private int $calls = 0;

    /** The name of the user that the framework says is logged in. */
    abstract private function userName(): ?string;

    #[AsTool(task: true)]
    public function whoami(?Principal $principal): array
    {
        return ['user' => $this->userName(), 'id' => $principal?->id, 'scopes' => $principal?->scopes];
    }

    /** Leaves a mark on everything that must not outlast the call, and counts the marks. */
    #[AsTool(task: true)]
    public function mark(#[Inject] Basket $basket, Principal $principal): array
    {
        static $marks = new \WeakMap();
        $marks[$principal->user] = ($marks[$principal->user] ?? 0) + 1;

        return [
            'user' => $this->userName(),
            'marks' => [++$this->calls, ++$basket->items, $marks[$principal->user]],
            'process' => getmypid(),
        ];
    }

    /** Reports progress, then waits until the file exists. */
    #[AsTool]
    public function report(CallContext $context, string $until = '/'): string
    {
        $context->progress(1);
        while (!file_exists($until) && !$context->isCancelled()) {
            usleep(2000);
        }

        return "Reported to {$this->userName()}.";
    }

    #[AsTool(task: true)]
    public function confirm(CallContext $context): Result
    {
        return (
            $context->hasElicitationResults()
                ? Result::text("{$this->userName()} said {$context->firstElicitationResult()['word']}.")
                : Result::elicit('Sure?', ['type' => 'object', 'properties' => ['word' => ['type' => 'string']]])
        );
    }

    /** @param array<string, int> $counts */
    #[AsTool]
    public function repeat(string $text, array $counts, Note $note): array
    {
        return ['text' => $text, 'counts' => (object) $counts, 'note' => $note->text, 'shelf' => $note->shelf->label];
    }

    #[AsTool]
    public function announce(#[Inject] Server $server): string
    {
        $server->notifyToolsChanged();

        return 'Announced.';
    }

    #[AsTool(task: true)]
    public function crash(): never
    {
        throw new \RuntimeException('The database is on fire.');
    }
}
