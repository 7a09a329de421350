<?php

declare(strict_types=1);

namespace Petstack\Roxy;

use Petstack\Roxy\Client\OAuthFlow;
use Petstack\Roxy\Client\ToolResult;

/**
 * A blocking MCP client for one server. It connects at its first request, and again after the
 * connection has ended. A server that it started ends with it.
 *
 * Every method that reaches the server may throw an Exception\ClientException. What a callback throws
 * comes out of the method that was waiting, whose request is then cancelled.
 *
 * @psalm-type Progress = callable(float $progress, ?float $total, ?string $message): mixed
 */
final class Client
{
    /**
     * @param string|list<string> $server An http or https URL, or a command, which is run with no shell.
     * @param array<string, string> $env Added to the few variables that a command inherits, such as PATH and HOME.
     * @param string|null $token Sent as a bearer token.
     * @param array<string, string> $headers
     * @param (callable(string $message, array<string, mixed> $schema): (array<string, mixed>|false|null))|null $elicit
     *        Fills in a form. False declines, and null cancels. A field that is left out gets its default.
     * @param (callable(string $message, string $url): bool)|null $elicitUrl Says whether the user agreed to open it.
     * @param (callable(array<string, mixed> $request): (string|array<string, mixed>))|null $sample
     *        Answers the params of sampling/createMessage with text, or with a whole message.
     * @param (callable(): list<string|array{uri: string, name?: string}>)|null $roots Gives file:// URIs.
     * @param (callable(string $level, mixed $data, ?string $logger): mixed)|null $log
     * @param string $logLevel The least severe level that $log gets.
     * @param string|null $protocolVersion Such as '2025-11-25'. Default: the newest that the server speaks.
     * @param int|float $timeout Seconds for one method's work, less the time that questions take to answer.
     * @param int $maxMessageBytes Size of one incoming message, and of all the pages of a list.
     * @param string $name What the client calls itself.
     * @param string|null $version Default: the extension's.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array $server,
        #[\SensitiveParameter]
        array $env = [],
        ?string $cwd = null,
        #[\SensitiveParameter]
        ?string $token = null,
        #[\SensitiveParameter]
        array $headers = [],
        ?OAuthFlow $oauth = null,
        ?callable $elicit = null,
        ?callable $elicitUrl = null,
        ?callable $sample = null,
        ?callable $roots = null,
        ?callable $log = null,
        string $logLevel = 'info',
        ?string $protocolVersion = null,
        int|float $timeout = 60,
        int $maxMessageBytes = 16_777_216,
        string $name = 'roxy',
        ?string $version = null,
    ) {}

    /**
     * @return array{name?: string, version?: string, protocolVersion: string, capabilities: array<string, mixed>,
     *         instructions?: string, ...}
     */
    public function info(): array {}

    /**
     * The definitions of every page. An empty JSON object in one is a stdClass, so that json_encode()
     * gives a model the schema as it was sent.
     *
     * @return list<array<string, mixed>>
     */
    public function listTools(): array {}

    /** @return list<array<string, mixed>> */
    public function listResources(): array {}

    /** @return list<array<string, mixed>> */
    public function listResourceTemplates(): array {}

    /** @return list<array<string, mixed>> */
    public function listPrompts(): array {}

    /**
     * Answers the tool's questions, and waits if it runs as a task. A tool that fails gives a result
     * with isError, not an exception.
     *
     * @param array<string, mixed> $arguments Encoded as json_encode() would.
     * @param Progress|null $progress
     */
    public function callTool(
        string $name,
        array $arguments = [],
        ?callable $progress = null,
        int|float|null $timeout = null,
    ): ToolResult {}

    /**
     * Runs calls at the same time. One that would have thrown gives a result with isError and the exception.
     *
     * @template TKey of array-key
     * @param array<TKey, array{0: string, 1?: array<string, mixed>}> $calls Each a tool's name and its arguments.
     * @param (callable(float $progress, ?float $total, ?string $message, TKey $key): mixed)|null $progress
     * @param int|float|null $timeout For each call, from its own start.
     * @param int $concurrency Calls in flight, up to 512.
     * @return array<TKey, ToolResult> In the order of $calls.
     */
    public function callTools(
        array $calls,
        ?callable $progress = null,
        int|float|null $timeout = null,
        int $concurrency = 16,
    ): array {}

    /**
     * @param Progress|null $progress
     * @return list<array{uri: string, mimeType?: string, text?: string, blob?: string, ...}> A blob is base64.
     */
    public function readResource(string $uri, ?callable $progress = null, int|float|null $timeout = null): array {}

    /**
     * @param array<string, scalar|null> $arguments Sent as strings.
     * @param Progress|null $progress
     * @return list<array{role: string, content: array<string, mixed>}>
     */
    public function getPrompt(
        string $name,
        array $arguments = [],
        ?callable $progress = null,
        int|float|null $timeout = null,
    ): array {}

    /**
     * Suggests values for an argument.
     *
     * @param string $of The name of a prompt, or a URI template.
     * @param string $value What has been typed so far.
     * @param array<string, scalar|null> $arguments Those that are filled in already.
     * @return list<string>
     */
    public function complete(string $of, string $argument, string $value = '', array $arguments = []): array {}

    /**
     * Goes on waiting for the task that a ClientException names.
     *
     * @param Progress|null $progress
     */
    public function waitForTask(
        string $taskId,
        ?callable $progress = null,
        int|float|null $timeout = null,
    ): ToolResult {}

    public function cancelTask(string $taskId): void {}

    /**
     * Returns once the server has agreed, so that no later change is missed.
     *
     * @param string ...$topics URIs of resources, or the lists 'tools', 'resources' and 'prompts'.
     */
    public function subscribe(string ...$topics): void {}

    public function unsubscribe(string ...$topics): void {}

    /**
     * The next topic that has changed, or null at the timeout, which may be 0. After a gap in the
     * subscription every topic counts as changed.
     */
    public function waitForChange(int|float|null $timeout = null): ?string {}

    /**
     * Sends any request, and gives its whole result.
     *
     * @param array<string, mixed> $params
     * @param Progress|null $progress
     * @return array<string, mixed>
     */
    public function request(
        string $method,
        array $params = [],
        ?callable $progress = null,
        int|float|null $timeout = null,
    ): array {}

    /**
     * Completes what an AuthorizationException's URL began, and saves the tokens.
     *
     * @param string|array<string, mixed> $callback The URL that the user came back to, or its query, as in $_GET.
     */
    public function finishAuthorization(#[\SensitiveParameter] string|array $callback): void {}

    /** Ends the connection, and the server if this started it. A later request makes a new one. */
    public function close(): void {}
}
