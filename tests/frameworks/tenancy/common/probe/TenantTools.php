<?php

declare(strict_types=1);

namespace App\Probe;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;

/** Each says what it sees: the rows, then the user, the locale and the host. */
trait TenantTools
{
    /** @return list<string|null> */
    abstract private function surroundings(): array;

    #[AsTool(task: true)]
    public function look(): string
    {
        return implode(' ', [...Tenant::rows(), ...$this->surroundings()]);
    }

    /** Reports progress, then waits until the file exists. */
    #[AsTool]
    public function lookLater(CallContext $context, string $until = '/'): string
    {
        $context->progress(1);
        while (!file_exists($until)) {
            usleep(2000);
        }

        return $this->look();
    }

    /** Asks twice, and says what each of its three rounds has seen. */
    #[AsTool(task: true)]
    public function lookThrice(CallContext $context): Result|string
    {
        $seen = [...($context->elicitationContext ?? []), $this->look()];

        return count($seen) < 3 ? Result::elicit('Again?', ['type' => 'object'], $seen) : implode(', ', $seen);
    }
}
