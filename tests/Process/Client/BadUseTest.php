<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Client\OAuthFlow;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\MemoryStore;

final class BadUseTest extends ClientTestCase
{
    private const URL = 'https://shop.example/mcp';

    public static function options(): array
    {
        $flow = OAuthFlow::clientCredentials('id', 'secret');

        return [
            'a command as one string' => [['php server.php'], "['php', 'server.php']"],
            'another scheme' => [['file:///etc/passwd'], 'http or https'],
            'no command' => [[[]], 'list of strings'],
            'a number in a command' => [[['sleep', 1]], 'list of strings'],
            'a NUL in a command' => [[["php\0"]], 'NUL'],
            'a list for env' => [[['php'], 'env' => ['A=1']], 'env must map'],
            'an equals sign in a name' => [[['php'], 'env' => ['A=1' => '']], "no '='"],
            'env for a URL' => [[self::URL, 'env' => ['A' => '1']], 'env applies only'],
            'a token for a command' => [[['php'], 'token' => 'abc'], 'token applies only'],
            'an empty token' => [[self::URL, 'token' => ''], 'empty'],
            'a line break in a token' => [[self::URL, 'token' => "a\r\nX: y"], 'control character'],
            'a space in a header name' => [[self::URL, 'headers' => ['A B' => 'c']], 'header name'],
            "a header of the protocol's" => [[self::URL, 'headers' => ['Mcp-Name' => 'c']], "client's own"],
            'two tokens' => [[self::URL, 'token' => 'a', 'headers' => ['authorization' => 'b']], 'twice'],
            'a token and OAuth' => [[self::URL, 'token' => 'a', 'oauth' => $flow], 'together'],
            'OAuth in the clear' => [['http://shop.example/mcp', 'oauth' => $flow], 'https'],
            'an unknown revision' => [[self::URL, 'protocolVersion' => 'latest'], '2026-07-28'],
            'an unknown level' => [[self::URL, 'logLevel' => 'loud'], 'logLevel'],
            'no time' => [[self::URL, 'timeout' => 0], 'timeout'],
            'NAN' => [[self::URL, 'timeout' => NAN], 'timeout'],
            'no room' => [[self::URL, 'maxMessageBytes' => 0], 'maxMessageBytes'],
        ];
    }

    /** @dataProvider options */
    public function testABadOptionIsNamed(array $options, string $words): void
    {
        self::assertThrows(\InvalidArgumentException::class, static fn() => new Client(...$options), $words);
    }

    public static function flows(): array
    {
        $usual = ['redirectUri' => 'https://app.example/callback', 'tokenStore' => new MemoryStore()];

        return [
            'no way to finish' => [[...$usual, 'tokenStore' => null], 'tokenStore'],
            'a redirect in the clear' => [[...$usual, 'redirectUri' => 'http://app.example/'], 'redirectUri'],
            'a secret alone' => [[...$usual, 'clientSecret' => 's'], 'client id'],
            'a document with no path' => [[...$usual, 'clientMetadataUrl' => 'https://app.example'], 'path'],
            'a space in a scope' => [[...$usual, 'scopes' => ['a b']], 'scopes'],
            'an issuer in the clear' => [[...$usual, 'issuer' => 'http://login.example'], 'issuer'],
        ];
    }

    /** @dataProvider flows */
    public function testABadFlowIsNamed(array $options, string $words): void
    {
        self::assertThrows(
            \InvalidArgumentException::class,
            static fn() => OAuthFlow::authorizationCode(...$options),
            $words,
        );
    }

    public static function calls(): array
    {
        return [
            'arguments by position' => ['callTool', ['add', [1, 2]], 'names for keys'],
            'an argument that is not JSON' => ['callTool', ['add', ['a' => NAN]], 'NAN'],
            'a negative timeout' => ['readResource', ['a:b', 'timeout' => -1], 'timeout'],
            'a call that is no pair' => ['callTools', [['x' => 'add']], 'calls[x]'],
            'no concurrency' => ['callTools', [[], 'concurrency' => 0], 'concurrency'],
            'an unknown list' => ['subscribe', ['tool'], "'tools'"],
        ];
    }

    /** @dataProvider calls */
    public function testABadCallFailsBeforeAnythingIsStarted(string $method, array $arguments, string $words): void
    {
        $client = new Client(["{$this->scratch}/missing"]);

        self::assertThrows(\InvalidArgumentException::class, static fn() => $client->{$method}(...$arguments), $words);
    }

    public function testADumpShowsNoSecret(): void
    {
        $client = new Client('https://shop.example/mcp?key=private', token: 'private', headers: ['X-Key' => 'private']);

        self::assertStringNotContainsString('private', str_replace(':private', '', print_r($client, return: true)));
    }
}
