<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

/**
 * Says whether Symfony's rate limiters count. They must not count a request again when it is rebuilt.
 *
 * @internal
 */
final class Throttles
{
    public bool $areMuted = false;

    /**
     * @template T
     * @param \Closure(): T $work
     * @return T
     */
    public function muted(\Closure $work): mixed
    {
        [$before, $this->areMuted] = [$this->areMuted, true];
        try {
            return $work();
        } finally {
            $this->areMuted = $before;
        }
    }

    /** For a handler, within muted(). */
    public function counting(\Closure $work): void
    {
        $this->areMuted = false;
        try {
            $work();
        } finally {
            $this->areMuted = true;
        }
    }
}
