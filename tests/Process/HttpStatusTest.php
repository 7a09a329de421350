<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Table;
use PHPUnit\Framework\TestCase;

/** The request, the status and the headers are carried through a real web server. */
final class HttpStatusTest extends TestCase
{
    private const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}';

    /** @dataProvider requests */
    public function testStatus(EntryPoint $entry, array $case): void
    {
        [$status, $method, $headers, $body] = $case;
        $options = ['allowedOrigins' => ['https://app.example'], 'maxMessageBytes' => 1000];
        $server = $entry === EntryPoint::Listen
            ? (new Listener(['public' => true], $options))->server
            : $entry->start($options);
        $response = $server->request($method, $headers, $body);

        self::assertSame($status, $response->status(), $response->body());
    }

    public static function requests(): array
    {
        $stateless = static function (string $method, array $params = [], array $headers = []): array {
            $message = Era::Stateless->request(1, $method, $params);

            return ['POST', [...Era::Stateless->headers($message), ...$headers], Json::encode($message)];
        };

        return Table::of(EntryPoint::HTTP, [
            'any host with no origin' => [200, 'POST', ['Host' => 'mcp.example.test'], self::PING],
            'a loopback origin' => [200, 'POST', ['Origin' => 'http://localhost:3000'], self::PING],
            'an allowed origin' => [200, 'POST', ['Origin' => 'https://app.example'], self::PING],
            'a foreign origin' => [403, 'POST', ['Origin' => 'https://other.example'], self::PING],
            'a loopback origin on another host' => [
                403,
                'POST',
                ['Origin' => 'http://localhost', 'Host' => 'mcp.example.test'],
                self::PING,
            ],
            'JSON with a charset' => [200, 'POST', ['Content-Type' => 'application/json; charset=utf-8'], self::PING],
            'a form' => [415, 'POST', ['Content-Type' => 'application/x-www-form-urlencoded'], self::PING],
            'broken JSON' => [400, 'POST', [], '{'],
            'an oversize body' => [413, 'POST', [], str_pad(self::PING, length: 1001)],
            'GET with no subscriptions' => [405, 'GET', ['Accept' => 'text/event-stream'], ''],
            'DELETE' => [405, 'DELETE', [], ''],
            'a failing envelope' => [200, 'POST', [], '{"request_id":"r","type":"call_tool","name":"unknown"}'],
            'discovery' => [200, ...$stateless('server/discover')],
            'an unknown method' => [404, ...$stateless('no/such')],
            'a stateless ping' => [404, ...$stateless('ping')],
            'no version header' => [400, ...$stateless('tools/list', headers: ['MCP-Protocol-Version' => null])],
            'no method header' => [400, ...$stateless('tools/list', headers: ['Mcp-Method' => null])],
            'another name in the header' => [
                400,
                ...$stateless('tools/call', ['name' => 'pid'], ['Mcp-Name' => 'echo']),
            ],
        ]);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::httpEntryPoints */
    public function testANotificationGets202AndNoBody(EntryPoint $entry): void
    {
        $server = $entry->start();
        $response = $server->send('{"jsonrpc":"2.0","method":"notifications/initialized"}');

        self::assertSame([202, ''], [$response->status(), $response->body()]);
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::httpEntryPoints */
    public function testAnAllowedOriginGetsCorsHeaders(EntryPoint $entry): void
    {
        $server = $entry->start(['allowedOrigins' => ['https://app.example']]);
        $origin = ['Origin' => 'https://app.example'];
        $preflight = $server->request('OPTIONS', [
            ...$origin,
            'Access-Control-Request-Method' => 'POST',
            'Access-Control-Request-Headers' => 'mcp-method',
        ]);

        self::assertSame(204, $preflight->status());
        self::assertStringContainsStringIgnoringCase('mcp-method', $preflight->header('access-control-allow-headers'));
        self::assertSame(
            'https://app.example',
            $server->send(self::PING, $origin)->header('access-control-allow-origin'),
        );
    }

    public function testABodyOverPostMaxSizeGetsAJsonRpcReply(): void
    {
        $server = EntryPoint::FastCgi->start(ini: ['post_max_size' => '1K']);
        $response = $server->send(str_pad(self::PING, length: 2000));

        // PHP only warns, and leaves a JSON body readable.
        self::assertSame(['jsonrpc' => '2.0', 'id' => 1, 'result' => []], $response->next());
    }
}
