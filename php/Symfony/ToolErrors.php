<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Framework\Refusal;
use Symfony\Component\HttpKernel\Exception\HttpExceptionInterface;
use Symfony\Component\Messenger\Exception\ValidationFailedException as InvalidMessageException;
use Symfony\Component\Security\Core\Exception\AccessDeniedException;
use Symfony\Component\Security\Core\Exception\AuthenticationException;
use Symfony\Component\Validator\ConstraintViolationListInterface;
use Symfony\Component\Validator\Exception\ValidationFailedException;

/**
 * Tells the client what Symfony would have answered with a 4xx status. As on its error pages, the
 * exception's message, which is written for developers, is left out.
 *
 * @internal
 */
final class ToolErrors
{
    /** @throws RoxyException */
    public static function refuse(\Throwable $thrown): void
    {
        $refusal = match (true) {
            $thrown instanceof ValidationFailedException, $thrown instanceof InvalidMessageException => self::invalid(
                $thrown->getViolations(),
            ),
            $thrown instanceof AuthenticationException => Refusal::of(401),
            $thrown instanceof AccessDeniedException => Refusal::of(403),
            $thrown instanceof HttpExceptionInterface => Refusal::of($thrown->getStatusCode()),
            default => null,
        };
        if ($refusal !== null) {
            throw $refusal;
        }
    }

    private static function invalid(ConstraintViolationListInterface $violations): RoxyException
    {
        $faults = [];
        foreach ($violations as $violation) {
            $faults[$violation->getPropertyPath()][] = (string) $violation->getMessage();
        }

        return Refusal::invalid($faults);
    }
}
