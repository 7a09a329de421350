<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api\Access;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\OAuth;
use Petstack\Roxy\Principal;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\Access\AccessTestCase;
use Petstack\Roxy\Tests\Support\Access\Caller;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Access\RecordingDispatcher;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class RedactionTest extends AccessTestCase
{
    /** Short enough for a trace to quote it whole. */
    private const SECRET = 'hush-7f3a';

    private const HIDDEN = ['type' => 'string', 'writeOnly' => true];

    private RecordingDispatcher $dispatcher;

    public static function places(): iterable
    {
        $holder = ['type' => 'object', 'properties' => ['pin' => self::HIDDEN, 'label' => ['type' => 'string']]];
        $held = ['pin' => self::SECRET, 'label' => 'shown'];
        $shown = ['pin' => '[redacted]', 'label' => 'shown'];

        yield 'a property' => [self::HIDDEN, self::SECRET, '[redacted]'];
        foreach (['password', 'api_key', 'apiKey', 'X-Auth-Token', 'client_secret'] as $name) {
            yield "an unmarked {$name}" => [
                ['type' => 'object'],
                [$name => self::SECRET, 'max_tokens' => 5],
                [$name => '[redacted]', 'max_tokens' => 5],
            ];
        }
        yield 'a whole object' => [['type' => 'object', 'writeOnly' => true], $held, '[redacted]'];
        yield 'a nested property' => [$holder, $held, $shown];
        yield 'a misspelled property' => [$holder, ['pinn' => self::SECRET], ['pinn' => '[redacted]']];
        yield 'items' => [['type' => 'array', 'items' => $holder], [$held, $held], [$shown, $shown]];
        yield 'prefixItems' => [['prefixItems' => [self::HIDDEN]], [self::SECRET], ['[redacted]']];
        yield 'additionalProperties' => [
            ['additionalProperties' => self::HIDDEN],
            ['pin' => self::SECRET],
            ['pin' => '[redacted]'],
        ];
        yield 'patternProperties' => [
            ['patternProperties' => ['^p' => self::HIDDEN]],
            ['pin' => self::SECRET],
            ['pin' => '[redacted]'],
        ];
        yield 'anyOf' => [['anyOf' => [['type' => 'null'], $holder]], $held, $shown];
        yield 'allOf' => [['allOf' => [$holder]], $held, $shown];
        yield 'a reference' => [
            ['$ref' => '#/properties/value/$defs/holder', '$defs' => ['holder' => $holder]],
            $held,
            $shown,
        ];
    }

    /** @dataProvider places */
    public function testAWriteOnlyValueReachesTheHandlerAlone(array $schema, mixed $value, mixed $recorded): void
    {
        $server = $this->watched()->tool('tool', 'A tool', self::holding($schema), function (array $arguments): void {
            $this->received[] = $arguments;
        });

        $this->assertKeptSecret((new Caller($server))->call('tool', ['value' => $value]));

        self::assertSame([['value' => $value]], $this->received);
        self::assertSame(['value' => $recorded], $this->log->records[0]['context']['arguments']);
        self::assertSame(['value' => $recorded], end($this->dispatcher->events)->arguments);
    }

    public static function mishaps(): iterable
    {
        $holder = self::holding(self::HIDDEN);

        return Route::cross(self::DIALECTS, [
            'too short' => [[...self::HIDDEN, 'minLength' => 20], self::SECRET],
            'not in the enum' => [[...self::HIDDEN, 'enum' => ['a']], self::SECRET],
            'of the wrong type' => [self::HIDDEN, [self::SECRET]],
            'its holder fails' => [[...$holder, 'required' => ['other']], ['value' => self::SECRET]],
            'its holder is of the wrong type' => [$holder, [['value' => self::SECRET]]],
            'its holder comes as JSON text' => [$holder, Json::encode(['value' => self::SECRET])],
            'the handler throws' => [self::HIDDEN, self::SECRET],
            'denied' => [self::HIDDEN, self::SECRET, ['admin']],
        ]);
    }

    /** @dataProvider mishaps */
    public function testItIsInNoErrorOrTraceWhenTheCallGoesWrong(
        Route $route,
        array $schema,
        mixed $value,
        array $scopes = [],
    ): void {
        $fail = static fn(mixed $value) => throw new \LogicException('a bug');
        $server = $this->watched()->tool(
            'tool',
            'A tool',
            self::holding($schema),
            static fn(array $arguments) => $fail($arguments['value']),
            scopes: $scopes,
        );

        $this->assertKeptSecret((new Caller($server, new Principal('owner'), $route))->call('tool', [
            'value' => $value,
        ]));

        self::assertNotSame('ok', end($this->dispatcher->events)->outcome);
        self::assertSame('0', ini_get('zend.exception_ignore_args'));
    }

    public function testItIsNotRecordedForACallerWithNoPrincipal(): void
    {
        $server = $this->watched(requirePrincipal: true)->tool(
            'tool',
            'A tool',
            self::holding(self::HIDDEN),
            static fn() => null,
        );

        $this->assertKeptSecret((new Caller($server))->call('tool', ['value' => self::SECRET]));
    }

    public function testItIsNotRecordedWhenTheToolsNameIsMisspelled(): void
    {
        $server = $this->watched()->tool('tool', 'A tool', self::holding(self::HIDDEN), static fn() => null);

        $this->assertKeptSecret((new Caller($server))->call('tol', ['value' => self::SECRET]));
    }

    public function testASensitiveParameterIsWriteOnly(): void
    {
        $server = $this->watched()->register(new class {
            #[AsTool]
            public function signIn(string $user, #[\SensitiveParameter] string $password): never
            {
                throw new \LogicException('a bug');
            }
        });

        $this->assertKeptSecret((new Caller($server))->call('sign_in', [
            'user' => 'owner',
            'password' => self::SECRET,
        ]));

        self::assertSame(['user' => 'owner', 'password' => '[redacted]'], end($this->dispatcher->events)->arguments);
    }

    public function testACustomMethodsSchemaCanMarkAValueAndAPromptsValuesAreAlwaysHidden(): void
    {
        $caller = new Caller($this
            ->watched()
            ->method('app/unlock', static fn() => null, self::holding([...self::HIDDEN, 'minLength' => 20]))
            ->prompt('prompt', static fn() => 'text', arguments: [new PromptArgument('value')]));
        $arguments = ['value' => self::SECRET];

        $this->assertKeptSecret($caller->request('app/unlock', $arguments));
        $this->assertKeptSecret($caller->request('prompts/get', ['name' => 'prompt', 'arguments' => $arguments]));

        self::assertSame(array_fill(0, 2, [
            'value' => '[redacted]',
        ]), array_column($this->dispatcher->events, 'arguments'));
    }

    public function testATokenIsInNoRecordWhetherGoodBadOrFatalToTheCallback(): void
    {
        $issuer = new Issuer();
        $static = self::SECRET . '-and-long-enough';
        $server = $this->watched(
            tokens: [$static => new Principal('owner')],
            oauth: new OAuth(...$issuer->settings()),
            authenticate: static fn(?string $bearer) => hash_equals(self::SECRET, $bearer)
                ? throw new \LogicException('a bug')
                : null,
        )->tool('tool', 'A tool', self::ANY_OBJECT, static fn() => throw new \LogicException('a bug'));

        foreach ([
            $static,
            "{$static}-wrong",
            self::SECRET,
            $issuer->token(),
            $issuer->token(['exp' => 1]),
        ] as $bearer) {
            $this->assertKeptSecret((new Caller($server, $bearer))->call(), $bearer);
        }
        self::assertStringNotContainsString(self::SECRET, print_r($server, return: true));
    }

    /** A server that records and reveals all that it can, on a PHP that puts arguments in traces. */
    private function watched(mixed ...$options): Server
    {
        $this->iniSet('zend.exception_ignore_args', '0');
        $this->iniSet('zend.exception_string_param_max_len', '1000');
        $this->dispatcher = new RecordingDispatcher();

        return $this->server(...$options, audit: true, debug: true, events: $this->dispatcher);
    }

    private function assertKeptSecret(Reply $reply, #[\SensitiveParameter] string $secret = self::SECRET): void
    {
        self::assertNotSame([], $this->log->records);
        // An exception prints with the arguments of its trace.
        $everything = print_r([
            $reply->body,
            $reply->http?->headers,
            $this->log->records,
            $this->dispatcher->events,
        ], return: true);

        self::assertFalse(str_contains($everything, $secret), substr($everything, 0, 3000));
    }
}
