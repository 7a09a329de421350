<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** The server sent what is not MCP, asked what the client cannot answer, or passed a limit. */
class ProtocolException extends ClientException {}
