<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Auth\Access\AuthorizationException;
use Illuminate\Auth\AuthenticationException;
use Illuminate\Database\Eloquent\ModelNotFoundException;
use Illuminate\Database\RecordNotFoundException;
use Illuminate\Database\RecordsNotFoundException;
use Illuminate\Validation\ValidationException;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Framework\Refusal;
use Symfony\Component\HttpKernel\Exception\HttpExceptionInterface;

/**
 * Tells the client what Laravel would have answered with a 4xx status.
 *
 * @internal
 */
final class ToolErrors
{
    /** @throws RoxyException */
    public static function refuse(\Throwable $thrown): void
    {
        $refusal = match (true) {
            $thrown instanceof ValidationException => self::invalid($thrown),
            $thrown instanceof AuthenticationException => Refusal::of(401, $thrown->getMessage()),
            // The default message would give away a record that a policy denies as not found.
            $thrown instanceof AuthorizationException && $thrown->hasStatus() => Refusal::of(
                (int) $thrown->status(),
                (string) $thrown->response()?->message(),
            ),
            $thrown instanceof AuthorizationException => Refusal::of(403, $thrown->getMessage()),
            $thrown instanceof ModelNotFoundException => Refusal::of(404, self::missing($thrown)),
            $thrown instanceof RecordsNotFoundException, $thrown instanceof RecordNotFoundException => Refusal::of(404),
            $thrown instanceof HttpExceptionInterface => Refusal::of($thrown->getStatusCode(), $thrown->getMessage()),
            default => null,
        };
        if ($refusal !== null) {
            throw $refusal;
        }
    }

    private static function invalid(ValidationException $exception): RoxyException
    {
        /** @var array<array-key, list<string>> $faults */
        $faults = $exception->errors();

        return Refusal::invalid($faults);
    }

    private static function missing(ModelNotFoundException $exception): string
    {
        return (
            trim(class_basename($exception->getModel()) . ' ' . implode(', ', $exception->getIds())) . ' was not found.'
        );
    }
}
