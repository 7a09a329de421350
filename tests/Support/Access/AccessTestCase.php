<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\OAuth;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

abstract class AccessTestCase extends ApiTestCase
{
    /** One route for each dialect, of those that a Caller can take. */
    protected const DIALECTS = [Route::Raw, Route::HandshakeHttp, Route::EnvelopeHttp];

    protected const TOKEN = 'the-static-token-of-the-owner';

    public static function callerDialects(): iterable
    {
        return Route::cross(self::DIALECTS);
    }

    /** A server whose tool, resource and prompt answer with the id of their caller. */
    protected function whoAmI(mixed ...$options): Server
    {
        $handler = static fn(mixed $input, CallContext $context): string => $context->principal->id ?? 'anonymous';

        return $this->serve($handler, Route::Raw, ...$options)->server;
    }

    /** @param mixed ...$settings Named arguments for OAuth. */
    protected function trusting(Issuer $issuer, mixed ...$settings): Server
    {
        return $this->whoAmI(oauth: new OAuth(...$settings + $issuer->settings()));
    }

    /** The dialects of MCP repeat the code as the HTTP status; the proxy reads only replies of status 200. */
    protected static function assertRefused(int $code, Reply $reply): void
    {
        $reply->error($code);
        if ($reply->http !== null) {
            self::assertSame($reply->isEnvelope() ? 200 : $code, $reply->http->status);
        }
    }

    /** @return array<string, string> The parameters of the reply's challenge, less the prose. */
    protected static function challenge(Reply $reply): array
    {
        $header = $reply->http->headers['www-authenticate'] ?? '';
        self::assertMatchesRegularExpression('/^Bearer( \w+="[^"]*"(, \w+="[^"]*")*)?$/D', $header);
        preg_match_all('/(\w+)="([^"]*)"/', $header, $matches);
        $parameters = array_combine($matches[1], $matches[2]);
        unset($parameters['error_description']);
        ksort($parameters);

        return $parameters;
    }
}
