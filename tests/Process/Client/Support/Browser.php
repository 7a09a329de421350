<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client\Support;

final class Browser
{
    /** Where an authorization server that asks its user nothing sends them back to. */
    public static function visit(string $url): string
    {
        $context = stream_context_create(['http' => ['follow_location' => 0]]);

        return array_change_key_case(get_headers($url, associative: true, context: $context))['location'];
    }
}
