<?php

declare(strict_types=1);

namespace Petstack\Roxy\Exception;

/** The server wants other credentials, or none could be had. The code is 401 or 403 if it refused them. */
class AuthorizationException extends ClientException
{
    /** Where to send the user, if they can give access. See Client::finishAuthorization(). */
    public function getUrl(): ?string {}
}
