<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Petstack\Roxy\Exception\NotFoundException;
use Petstack\Roxy\Exception\RoxyException;
use Symfony\Component\HttpFoundation\Response;

/**
 * Words a framework's exceptions for the client.
 *
 * @internal
 */
final class Refusal
{
    /** @return RoxyException|null Null unless the status blames the client: any other cause stays hidden. */
    public static function of(int $status, string $message = ''): ?RoxyException
    {
        $message = $message === '' ? (Response::$statusTexts[$status] ?? 'Refused') . '.' : $message;

        return match (true) {
            $status === Response::HTTP_NOT_FOUND => new NotFoundException($message),
            $status >= 400 && $status < 500 => new RoxyException($message, $status),
            default => null,
        };
    }

    /** @param array<array-key, list<string>> $faults Messages by field. */
    public static function invalid(array $faults): RoxyException
    {
        $text = 'Invalid arguments:';
        foreach ($faults as $field => $messages) {
            $text .= "\n- " . ($field === '' ? '' : "{$field}: ") . implode(' ', $messages);
        }

        return new RoxyException($text, Response::HTTP_UNPROCESSABLE_ENTITY);
    }
}
