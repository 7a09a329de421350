<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Principal;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Hardening\Support\Messages;
use Petstack\Roxy\Tests\Hardening\Support\ReplyOracle;
use Petstack\Roxy\Tests\Hardening\Support\RequestDamage;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Shelf;
use Petstack\Roxy\Tests\Support\Typed\Line;

/** Damaged messages of every dialect, with damaged HTTP headers. */
final class MessageTest extends FuzzTestCase
{
    private const SCHEMA = [
        'type' => 'object',
        'properties' => [
            'value' => ['type' => 'array', 'items' => ['type' => 'integer'], 'maxItems' => 3],
            'region' => ['type' => 'string', 'x-mcp-header' => 'Region'],
        ],
        'required' => ['value'],
    ];

    private Shelf $shelf;

    public function testMessagesAndHeaders(): void
    {
        $this->shelf = new Shelf(['one', 'two']);
        $servers = [
            $this->target(),
            $this->target(
                audit: true,
                toolSearch: true,
                taskQueue: static fn() => null,
                strictArguments: true,
                authenticate: static fn() => new Principal('ada'),
            ),
        ];
        $messages = Messages::all();
        $sessions = [];
        foreach (['2025-03-26', '2025-11-25'] as $revision) {
            $opening = Json::message('initialize', [
                'protocolVersion' => $revision,
                'capabilities' => ['elicitation' => (object) []],
                'clientInfo' => ['name' => 'é', 'version' => '1'],
            ]);
            $sessions[] = $servers[0]->handleHttp(Http::post($opening))->headers['mcp-session-id'];
        }

        $this->fuzz(
            6000,
            function () use ($servers, $messages, $sessions): string {
                $this->shelf->queries = [];
                $message = $this->random->pick($messages);
                $damage = new RequestDamage($this->random, $this->mutator);
                $headers = $damage->headers($message, $sessions);
                $body = $damage->body($message, $messages);
                $server = $this->random->pick($servers);

                $outcome = ReplyOracle::check($body, $server->handleRaw($body, new Principal('ada')));
                $this->received = [];
                $this->checkHttp($server, $body, $headers);

                return $outcome;
            },
            'result',
            'error',
            'unreadable',
            'silence',
        );
    }

    private function checkHttp(Server $server, string $body, array $headers): void
    {
        $method = $this->oneIn(10) ? $this->random->pick(['GET', 'DELETE', 'OPTIONS', 'HEAD', '']) : 'POST';
        $response = $server->handleHttp(Http::request($method, $headers, $body));
        $reply = Reply::read($response);
        $case = var_export([$method, $headers, $body, $reply->body], true);

        self::assertContains($response->status, [200, 202, 204, 400, 401, 403, 404, 405, 406, 415, 429, 503], $case);
        self::assertMatchesRegularExpression('/^[ -~]*$/D', implode('', $response->headers), $case);
        if ($response->status === 200 && $reply->body !== '') {
            ReplyOracle::check($body, $reply->body);
        }
        if ($this->received === []) {
            return;
        }
        // Gateways decide by these headers, so the tool must never have run against them.
        $sent = static fn(string $name, string $default): string => trim(
            implode(', ', (array) ($headers[$name] ?? $default)),
            " \t\r\n\f",
        );
        self::assertSame(['POST', 'tools/call'], [$method, $sent('Mcp-Method', 'tools/call')], $case);
        self::assertContains($sent('Mcp-Name', 'tool'), ['tool', '=?base64?dG9vbA==?=', 'call_tool'], $case);
        self::assertStringStartsWith('application/json', strtolower($sent('Content-Type', '')), $case);
        self::assertMatchesRegularExpression(
            '~^https://app\.example\.test|localhost~i',
            $sent('Origin', 'localhost'),
            $case,
        );
    }

    /** With no streams allowed, nothing waits for the client. */
    private function target(mixed ...$options): Server
    {
        $tool = function (array $arguments, CallContext $context): array {
            $this->received[] = $arguments;
            $value = $arguments['value'];
            if (!array_is_list($value) || count($value) > 3 || array_filter($value, is_int(...)) !== $value) {
                throw new \LogicException('The handler got arguments that its schema forbids.');
            }
            $context->progress(1);
            $context->log('error', $context->headers());

            return [$context->clientInfo(), $context->clientCapabilities(), $context->meta(), $context->traceContext()];
        };
        $run = static fn(): string => 'ok';

        return $this
            ->server(
                ...$options,
                name: 'fuzz',
                secret: 'sixteen bytes...',
                pageSize: 2,
                maxStreams: 0,
                subscriptions: true,
                allowedOrigins: ['https://app.example.test'],
            )
            ->tool('tool', 'A tool', self::SCHEMA, $tool)
            ->tool(
                'ask',
                'Asks',
                [],
                static fn(array $_, CallContext $context) => (
                    $context->answer('name') ?? Result::elicit('Who?', self::NAME_FORM, key: 'name')
                ),
            )
            ->tool('task', 'Takes long', [], $run, task: true)
            ->register(#[AsTool('typed')] static fn(Line $line, ?\DateTimeImmutable $at = null): Line => $line)
            ->addProvider($this->shelf)
            ->resource('app://resource', 'resource', $run)
            ->resourceTemplate('app://files/{+path}{?q}', 'files', $run, completions: ['path' => ['a', 'é']])
            ->prompt(
                'prompt',
                $run,
                arguments: [new PromptArgument('who', required: true)],
                completions: ['who' => ['Ada']],
            )
            ->method('acme/echo', static fn(): array => ['done' => true], self::holding(['type' => 'integer']));
    }
}
