<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** The server cannot be started or reached, or has gone. The code is the HTTP status, if there was one. */
class ConnectionException extends ClientException {}
