<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening;

use Petstack\Roxy\Tests\Process\Support\Connection;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Http;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;

/** Requests as people and other tools write them get the same result, or a message that names the cause. */
final class SpellingTest extends ApiTestCase
{
    private const CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"Café"}}}';

    private const ECHOED = '"text":"Café"';

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::httpEntryPoints */
    public function testOverHttp(EntryPoint $entry): void
    {
        $server = $entry->start();
        $pretty = json_encode(json_decode(self::CALL), JSON_PRETTY_PRINT);
        $cases = [
            [self::ECHOED, "\u{feff}" . str_replace("\n", "\r\n", $pretty) . "\r\n", []],
            [self::ECHOED, self::CALL, ['Content-Type' => 'Application/JSON; charset=UTF-8']],
            [
                self::ECHOED,
                self::CALL,
                [
                    'Content-Type' => null,
                    'CONTENT-TYPE' => 'application/json;charset="utf-8"',
                    'mcp-method' => 'tools/call ',
                    'MCP-NAME' => "\techo",
                ],
            ],
            [self::ECHOED, self::CALL, ['Accept' => null]],
            [self::ECHOED, self::CALL, ['Accept' => '*/*', 'Accept-Encoding' => 'gzip, br']],
            ['application/json', self::CALL, ['Content-Type' => 'application/x-www-form-urlencoded']],
            [
                'UTF-8',
                mb_convert_encoding(self::CALL, 'ISO-8859-1'),
                ['Content-Type' => 'application/json; charset=iso-8859-1'],
            ],
            ['UTF-8', mb_convert_encoding("\u{feff}" . self::CALL, 'UTF-16LE'), []],
        ];
        foreach ($cases as [$expected, $body, $headers]) {
            self::assertStringContainsString(
                $expected,
                $server->request('POST', $headers, $body)->body(),
                json_encode($headers),
            );
        }

        $chunks = implode('', array_map(
            static fn(string $piece): string => dechex(strlen($piece)) . "\r\n{$piece}\r\n",
            [...str_split(self::CALL, 7), ''],
        ));
        $headers = [
            'Content-Length' => null,
            'Transfer-Encoding' => 'chunked',
            'Expect' => '100-continue',
            'Connection' => 'close',
        ];
        $connection = (new Connection($server->address))->write(Http::request(
            'POST /mcp HTTP/1.1',
            $server->address,
            $headers,
            $chunks,
        ));
        self::assertStringContainsString(self::ECHOED, $connection->rest());
    }

    public function testOnStdio(): void
    {
        $server = EntryPoint::Stdio->start();
        $server->process->write("\u{feff}" . self::CALL . "\r\n\r\n  " . self::CALL . " \t\n" . self::CALL);

        self::assertSame(3, substr_count($server->process->finish(), self::ECHOED));
    }

    public function testAPrettyPrintedMessageOnStdioIsToldToBeOneLine(): void
    {
        $reply = EntryPoint::Stdio
            ->start()
            ->send(json_encode(json_decode(self::CALL), JSON_PRETTY_PRINT))
            ->next();

        self::assertMentions($reply['error']['message'], 'one line');
    }

    /**
     * @testWith ["```json\n{}\n```", "line 1 column 1, at '`'"]
     *           ["{\n\u00a0\"id\":1}", "line 2 column 1, at '\\u{a0}'"]
     *           ["{\u0000\"\u0000", "at '\\0'"]
     *           ["{\"id\":NaN}", "at 'N'"]
     *           ["{“id”:1}", "at '“'"]
     */
    public function testAParseErrorShowsTheCharacterAtFault(string $body, string $expected): void
    {
        self::assertMentions(
            (new Client($this->server()))
                ->send($body)
                ->error(-32700),
            $expected,
        );
    }
}
