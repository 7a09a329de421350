<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\AuthorizationException;
use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Exception\ProtocolException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\Roxy;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\WebServer;

final class HttpTest extends ClientTestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::eras */
    public function testTheTokenAndTheHeadersGoWithEveryRequest(Era $era): void
    {
        $client = new Client(
            "{$this->web()}/mcp",
            token: 'abc',
            headers: ['X-Tenant' => 'a'],
            protocolVersion: $era->value,
        );

        $client->callTool('echo', ['text' => 'x']);
        $client->close();

        $headers = array_column($this->requests(), 'headers');
        self::assertSame(array_fill(0, count($headers), 'Bearer abc'), array_column($headers, 'authorization'));
        self::assertSame(array_fill(0, count($headers), 'a'), array_column($headers, 'x-tenant'));
        self::assertSame($era === Era::Handshake, in_array(
            'DELETE',
            array_column($this->requests(), 'method'),
            strict: true,
        ));
    }

    /**
     * @testWith [302]
     *           [307]
     *           [308]
     */
    public function testNothingFollowsARedirectToAnotherOrigin(int $status): void
    {
        [$origin, $other] = [$this->web(), $this->web()];
        $client = new Client("{$origin}/redirect?status={$status}&to={$other}/mcp", token: 'abc', headers: [
            'X-Key' => 'k',
        ]);

        $failure = self::assertThrows(ConnectionException::class, $client->info(...), "redirects to {$other}/mcp");

        self::assertSame($status, $failure->getCode());
        self::assertSame([], $this->requests());
    }

    public function testARedirectWithinTheOriginIsFollowed(): void
    {
        $client = new Client("{$this->web()}/redirect?status=307&to=/mcp", token: 'abc');

        self::assertSame('Bearer abc', $client->callTool('describe')->structured['headers']['authorization']);
    }

    public function testAProxyInTheEnvironmentIsUsedExceptForLoopback(): void
    {
        [$origin, $proxy] = [$this->web(), $this->web()];
        $environment = ['HTTP_PROXY' => $proxy, 'http_proxy' => $proxy, 'NO_PROXY' => '', 'no_proxy' => ''];

        self::assertSame(0, Roxy::run(['call', "{$origin}/mcp", 'pid'], $environment)->exitCode);
        self::assertSame([], $this->requests());

        Roxy::run(['call', str_replace('127.0.0.1', '0.0.0.0', "{$origin}/mcp"), 'pid'], $environment);
        self::assertContains('server/discover', array_column($this->requests(), 'method'));
    }

    public function testAnUnreachableServerIsNamedWithoutTheSecretsInItsUrl(): void
    {
        $address = WebServer::freeAddress();
        $client = new Client("http://user:private@{$address}/mcp?key=private");

        $failure = self::assertThrows(
            ConnectionException::class,
            $client->info(...),
            "http://{$address}/mcp",
            'refused',
        );

        self::assertStringNotContainsString('private', $failure->getMessage());
    }

    public function testAPageThatIsNoServerIsQuoted(): void
    {
        self::assertThrows(ProtocolException::class, (new Client("{$this->web()}/page"))->info(...), '<h1>Welcome');
    }

    public function testAServerThatFailsOnDiscoveryGetsTheHandshake(): void
    {
        self::assertSame('2025-11-25', (new Client("{$this->web()}/old"))->info()['protocolVersion']);
    }

    public function testARefusedTokenIsAnAuthorizationException(): void
    {
        $client = new Client("{$this->web()}/protected", token: 'stale');

        $refusal = self::assertThrows(AuthorizationException::class, $client->info(...), '401');

        self::assertSame([401, null], [$refusal->getCode(), $refusal->getUrl()]);
    }

    public static function faults(): array
    {
        return Table::of(Era::cases(), [
            'an outage' => ['outage', ConnectionException::class, "503 Service Unavailable: 'Back soon'"],
            'no reply' => ['accepted', ProtocolException::class, 'not MCP'],
            'another reply' => ['wrong_id', ProtocolException::class, 'not a reply to the request'],
            'a stream that ends early' => ['cut_stream', ConnectionException::class, 'ended before'],
            'a stream of something else' => ['garbled_stream', ProtocolException::class, '<html>'],
            'an endless event' => ['endless_event', ProtocolException::class, 'maxMessageBytes'],
        ]);
    }

    /** @dataProvider faults */
    public function testAFaultIsNamedAndTheCallIsNotRepeated(Era $era, array $fault): void
    {
        [$tool, $class, $words] = $fault;
        $client = new Client("{$this->web()}/mcp", protocolVersion: $era->value, maxMessageBytes: 10_000);

        self::assertThrows($class, static fn() => $client->callTool($tool), $words);

        self::assertSame(1, array_count_values(array_column($this->requests(), 'method'))['tools/call']);
        self::assertSame('next', $client->callTool('echo', ['text' => 'next'])->text);
    }

    public function testAnExpiredSessionIsReplaced(): void
    {
        $client = new Client("{$this->web()}/mcp", protocolVersion: '2025-11-25');
        $client->info();
        $this->app->workspace->write('expire', '');

        self::assertSame('again', $client->callTool('echo', ['text' => 'again'])->text);
        self::assertSame(2, array_count_values(array_column($this->requests(), 'method'))['initialize']);
    }

    public function testAConnectionThatTheServerClosedMeanwhileIsNotUsed(): void
    {
        $client = $this->connect(EntryPoint::Listen);
        $client->callTool('pid');
        $address = $this->webServers[0]->address;

        $this->webServers = [];
        $this->webServers[] = WebServer::listen(new App(self::fixture('server')), ['address' => $address]);

        self::assertSame('back', $client->callTool('echo', ['text' => 'back'])->text);
    }
}
