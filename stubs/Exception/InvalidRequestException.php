<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** Bad input. */
class InvalidRequestException extends RoxyException
{
    /** @var int */
    protected $code = 400;
}
