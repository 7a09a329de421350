<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** The server did not answer in time. The request is cancelled, unless it had become a task. */
class TimeoutException extends ClientException {}
