<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

/**
 * Reads a JSON-RPC reply the same way for every method and revision.
 *
 * @internal
 */
final class Reply
{
    /** @param array<array-key, mixed> $reply */
    public static function text(array $reply): string
    {
        $messages = array_column(Data::arrays(Data::at($reply, 'result.messages')), 'content');
        $blocks = Data::arrays(Data::at($reply, 'result.content') ?? Data::at($reply, 'result.contents') ?? $messages);

        return implode("\n", array_filter(array_column($blocks, 'text'), is_string(...)));
    }

    /** @param array<array-key, mixed> $reply */
    public static function data(array $reply): mixed
    {
        return self::unwrapped(
            Data::at($reply, 'result.structuredContent') ?? Data::at($reply, 'result.completion.values'),
            json_decode(self::text($reply), associative: true),
        );
    }

    /** @param array<array-key, mixed> $reply */
    public static function error(array $reply): ?string
    {
        if (!array_key_exists('result', $reply)) {
            return (string) (Data::at($reply, 'error.message') ?? Data::show($reply));
        }

        return Data::at($reply, 'result.isError') === true ? self::text($reply) : null;
    }

    /** Earlier revisions wrap data that is not an object, or have only its copy as text. */
    private static function unwrapped(mixed $structured, mixed $copy): mixed
    {
        return $structured === null || $structured === ['result' => $copy] ? $copy : $structured;
    }
}
