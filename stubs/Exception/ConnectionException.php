<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** The server cannot be started or reached, or has gone. The code is the status of an HTTP error. */
class ConnectionException extends ClientException {}
