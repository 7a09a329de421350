<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** The server answered with a JSON-RPC error, whose code and message these are. */
class ServerException extends ClientException
{
    public function getData(): mixed {}
}
