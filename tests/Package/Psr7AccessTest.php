<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Package;

use Nyholm\Psr7\Factory\Psr17Factory;
use Nyholm\Psr7\ServerRequest;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Transport\Psr7Adapter;

require_once __DIR__ . '/Support/load.php';

final class Psr7AccessTest extends AccessTestCase
{
    public function testItCarriesAPrincipalATokenAndThePathOfTheMetadata(): void
    {
        $issuer = new Issuer();
        $adapter = new Psr7Adapter($this->trusting($issuer), new Psr17Factory(), new Psr17Factory());
        $reply = static fn(ServerRequest $request): Reply => new Reply((string) $adapter->handle($request)->getBody());
        $call = new ServerRequest(
            'POST',
            Issuer::RESOURCE,
            ['Content-Type' => 'application/json'],
            Json::message('tools/call', ['name' => 'tool']),
        );

        self::assertSame(
            'signed in',
            $reply($call->withAttribute(Principal::class, new Principal('signed in')))->text(),
        );
        self::assertSame('owner', $reply($call->withHeader('Authorization', "Bearer {$issuer->token()}"))->text());
        self::assertStringContainsString(
            'resource_metadata',
            $adapter->handle($call)->getHeaderLine('WWW-Authenticate'),
        );
        self::assertSame(
            Issuer::RESOURCE,
            $reply(new ServerRequest('GET', '/.well-known/oauth-protected-resource/mcp'))->at('resource'),
        );
    }
}
