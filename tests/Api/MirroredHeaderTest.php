<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Route;

/** Gateways route by the Mcp-* headers, so each must agree with the body. */
final class MirroredHeaderTest extends ApiTestCase
{
    private const SCHEMA = [
        'properties' => [
            'region' => ['type' => ['string', 'null'], 'x-mcp-header' => 'Region'],
            'count' => ['type' => 'integer', 'x-mcp-header' => 'Count'],
            'options' => [
                'type' => 'object',
                'properties' => ['dry' => ['type' => 'boolean', 'x-mcp-header' => 'Dry']],
            ],
        ],
    ];

    public static function mismatches(): iterable
    {
        yield from Route::cross([Route::Http], [
            'no version' => [['MCP-Protocol-Version' => null]],
            'another version' => [['MCP-Protocol-Version' => '2025-11-25']],
            'no method' => [['Mcp-Method' => null]],
            'no name' => [['Mcp-Name' => null]],
            'a missing parameter' => [[], ['region' => 'eu']],
            'another parameter' => [['Mcp-Param-Region' => 'us'], ['region' => 'eu']],
            'a parameter that the body lacks' => [['Mcp-Param-Region' => 'us']],
            'another number' => [['Mcp-Param-Count' => '43'], ['count' => 42]],
            'another nested value' => [['Mcp-Param-Dry' => 'false'], ['options' => ['dry' => true]]],
            'a value that only repair reveals' => [[], ['options' => '{"dry":true}']],
            'unencoded non-ASCII' => [['Mcp-Param-Region' => 'é'], ['region' => 'é']],
            'broken base64' => [['Mcp-Param-Region' => '=?base64?!!!?='], ['region' => '=?base64?!!!?=']],
        ]);
        yield from Route::cross([Route::Http, Route::HandshakeHttp, Route::EnvelopeHttp], [
            'another method' => [['Mcp-Method' => 'tools/list']],
            'a method in another case' => [['Mcp-Method' => 'Tools/Call']],
            'another name' => [['Mcp-Name' => 'other']],
            'another encoded name' => [['Mcp-Name' => '=?base64?b3RoZXI=?=']],
            'two names' => [['Mcp-Name' => ['tool', 'other']]],
        ]);
        yield from Route::cross([Route::HandshakeHttp], [
            'another parameter' => [['Mcp-Param-Region' => 'us'], ['region' => 'eu']],
        ]);
    }

    /** @dataProvider mismatches */
    public function testAMismatchIsRefused(Route $route, array $headers, array $arguments = []): void
    {
        $client = $this->serveSchema(self::SCHEMA, $route);
        $client->headers = $headers;

        $reply = $client->callTool('tool', $arguments);

        self::assertMentions($reply->refusal(-32020), 'Mcp-');
        self::assertSame([$route->isEnvelope() ? 200 : 400, []], [$reply->http->status, $this->received]);
    }

    public static function agreements(): iterable
    {
        yield from Route::cross([Route::Http, Route::HandshakeHttp, Route::EnvelopeHttp], [
            'method and name' => [['Mcp-Method' => 'tools/call', 'Mcp-Name' => 'tool']],
            'white space around a value' => [['Mcp-Name' => ' tool ']],
            'an encoded name' => [['Mcp-Name' => '=?base64?dG9vbA==?=']],
            'every type' => [
                ['mcp-param-region' => 'eu', 'Mcp-Param-Count' => '-7', 'Mcp-Param-Dry' => 'true'],
                ['region' => 'eu', 'count' => -7, 'options' => ['dry' => true]],
            ],
            'an encoded value' => [['Mcp-Param-Region' => Http::headerValue(' 世界 ')], ['region' => ' 世界 ']],
            'numbers written differently' => [['Mcp-Param-Count' => '42.0'], ['count' => 42]],
            'null' => [[], ['region' => null]],
            'an unknown parameter' => [['Mcp-Param-Other' => 'x']],
        ]);
        yield from Route::cross([Route::Raw, Route::HandshakeHttp, Route::EnvelopeHttp], [
            'no header where none is due' => [[], ['region' => 'eu']],
        ]);
    }

    /** @dataProvider agreements */
    public function testAgreementIsServed(Route $route, array $headers, array $arguments = []): void
    {
        $client = $this->serveSchema(self::SCHEMA, $route);
        $client->headers = $headers;

        self::assertSame('ok', $client->callTool('tool', $arguments)->text());
    }

    public function testTheNameOfAResourceOrAPromptIsCheckedToo(): void
    {
        $client = $this->serve(static fn() => 'ok', Route::Http);
        $client->headers = ['Mcp-Name' => 'resource'];

        $client->readResource('app://resource')->error(-32020);
        $client->getPrompt('prompt')->error(-32020);
    }

    public static function badAnnotations(): array
    {
        $named = static fn(mixed $name, string $type = 'string'): array => ['type' => $type, 'x-mcp-header' => $name];

        return [
            'an empty name' => [$named('')],
            'a name with a space' => [$named('My Region')],
            'a name that is not text' => [$named(7)],
            'a number' => [$named('Price', 'number')],
            'an object' => [$named('Filter', 'object')],
            'inside a list' => [['items' => $named('Item')]],
            'inside a union' => [['anyOf' => [$named('Choice')]]],
            'one name twice' => [['properties' => ['a' => $named('Region'), 'b' => $named('REGION')]]],
        ];
    }

    /** @dataProvider badAnnotations */
    public function testABadAnnotationFailsItsToolWithTheCauseLogged(array $property): void
    {
        $this->serveSchema(self::holding($property), Route::Http)->callTool()->internalError();

        self::assertMentions($this->log->text(), 'x-mcp-header');
    }
}
