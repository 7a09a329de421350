<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** What was asked for does not exist. */
class NotFoundException extends RoxyException
{
    /** @var int */
    protected $code = 404;
}
