<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Isolation;

use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\Script;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** Requests from pages and machines that a server was not meant for. */
final class OutsiderTest extends TestCase
{
    private const CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run"}}';
    private const TOOL = '$tool("run", fn () => "It ran.");';

    public static function controllers(): array
    {
        return Table::of(['nginx' => WebServer::fastCgi(...), 'php -S' => WebServer::builtIn(...)], [
            'the body' => '$body',
            'the body, encoded again' => 'json_encode(json_decode($body), JSON_PRETTY_PRINT)',
        ]);
    }

    /** @dataProvider controllers */
    public function testHandleRawAppliesTheRuleForOriginsToTheRequestsBody(\Closure $serve, string $message): void
    {
        $server = $serve(Script::app(
            self::TOOL,
            "\$body = file_get_contents('php://input'); echo \$server->handleRaw({$message});",
            options: 'allowedOrigins: ["https://app.example"]',
        ));
        $post = static fn(?string $origin) => $server->send(self::CALL, [
            'Origin' => $origin,
            'Content-Type' => 'text/plain',
        ]);

        $foreign = $post('https://evil.example');
        self::assertSame(403, $foreign->status());
        self::assertStringContainsString('allowedOrigins', $foreign->next()['error']['message']);
        foreach ([null, 'https://app.example', 'http://localhost:3000'] as $origin) {
            self::assertStringContainsString('It ran.', $post($origin)->body());
        }
    }

    public function testAMessageOfTheApplicationsOwnIsNotSubjectToIt(): void
    {
        $server = WebServer::builtIn(Script::app(self::TOOL, "echo \$server->handleRaw('" . self::CALL . "');"));

        self::assertStringContainsString(
            'It ran.',
            $server->send('{"chat":"hello"}', ['Origin' => 'https://shop.example'])->body(),
        );
    }

    public function testAnUnguardedLoopbackAddressRefusesWhatAProxyHasPassedOn(): void
    {
        $private = Script::listen(self::TOOL);
        $others = [
            Script::listen(self::TOOL, arguments: ['public' => true]),
            Script::listen(
                self::TOOL,
                options: 'tokens: ["a-token-of-some-length" => new Petstack\Roxy\Principal("ada")]',
            ),
        ];
        $outside = [
            ['Host' => 'mcp.example.test'],
            ['Host' => '127.0.0.1.example.test:80'],
            ['X-Forwarded-For' => '203.0.113.7, 127.0.0.1'],
            ['X-Forwarded-Host' => 'mcp.example.test'],
            ['X-Real-IP' => '2001:db8::1'],
            ['Forwarded' => 'proto=https;For="[2001:db8::1]:4711"'],
        ];
        foreach ($outside as $headers) {
            $refusal = $private->send(self::CALL, $headers);
            self::assertSame(403, $refusal->status());
            self::assertStringContainsString('public: true', $refusal->body());
            foreach ($others as $server) {
                self::assertSame(
                    200,
                    $server
                        ->send(self::CALL, [...$headers, 'Authorization' => 'Bearer a-token-of-some-length'])
                        ->status(),
                );
            }
        }
        foreach ([
            ['Host' => 'LocalHost:80'],
            ['Host' => '[::1]:8080'],
            ['X-Forwarded-For' => '::1'],
            ['Forwarded' => 'for=127.0.0.1;proto=http'],
        ] as $headers) {
            self::assertSame(200, $private->send(self::CALL, $headers)->status());
        }
        self::assertSame(200, (new HttpExchange($private->address, 'GET', $outside[0], '', '/health'))->status());
    }
}
