<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** A failure whose message is meant for the client. Code 0 is reported as 400. */
class RoxyException extends \RuntimeException {}
