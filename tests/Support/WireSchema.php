<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use PHPUnit\Framework\Assert;

/** Checks messages against their revision's published schema, through Python's jsonschema package. */
final class WireSchema
{
    private const RESULTS = [
        'initialize' => 'InitializeResult',
        'server/discover' => 'DiscoverResult',
        'tools/list' => 'ListToolsResult',
        'tools/call' => 'CallToolResult',
        'resources/list' => 'ListResourcesResult',
        'resources/templates/list' => 'ListResourceTemplatesResult',
        'resources/read' => 'ReadResourceResult',
        'prompts/list' => 'ListPromptsResult',
        'prompts/get' => 'GetPromptResult',
        'completion/complete' => 'CompleteResult',
    ];

    /** @var array<string, list<string>> */
    private array $verdicts = [];

    /**
     * @param resource $process Held so that it lives as long as its pipes.
     * @param list<resource> $pipes
     */
    private function __construct(
        private readonly mixed $process,
        private readonly array $pipes,
    ) {}

    /** Null without the schemas or the validator. */
    public static function shared(): ?self
    {
        static $started = [];
        $started[0] ??= [self::start('python3') ?? self::start('/usr/bin/python3')];

        return $started[0][0];
    }

    /** Checks one message that the server sent while it answered $method. */
    public function assertValid(string $revision, string $method, string $json): void
    {
        $message = Json::decodeObjects($json);
        $faults = [];
        foreach (self::parts($revision, $method, $message) as $definition => $value) {
            $faults = [...$faults, ...$this->faults($revision, $definition, $value)];
        }
        if ($faults !== []) {
            Assert::fail("Not valid in {$revision}: " . substr($json, 0, 2000) . "\n" . implode("\n", $faults));
        }
    }

    /** @return list<string> */
    public function faults(string $revision, string $definition, mixed $value): array
    {
        $question = Json::encode([$revision, $definition, $value]);
        if (!array_key_exists($question, $this->verdicts)) {
            fwrite($this->pipes[0], "{$question}\n");
            $verdict = fgets($this->pipes[1]);
            if ($verdict === false) {
                Assert::fail(stream_get_contents($this->pipes[2]));
            }
            $this->verdicts[$question] = Json::decode($verdict);
        }

        return $this->verdicts[$question];
    }

    /** @return array<string, mixed> Values by the definition that each must satisfy. */
    private static function parts(string $revision, string $method, \stdClass $message): array
    {
        if (property_exists($message, 'method')) {
            return [property_exists($message, 'id') ? 'ServerRequest' : 'ServerNotification' => $message];
        }
        if (property_exists($message, 'error')) {
            return [$revision >= '2025-11-25' ? 'JSONRPCErrorResponse' : 'JSONRPCError' => $message];
        }
        $definition = match ($message->result->resultType ?? null) {
            'input_required' => 'InputRequiredResult',
            // An extension defines it, so the core schema knows only what every result has.
            'task' => 'Result',
            default => self::RESULTS[$method] ?? 'Result',
        };

        return [$definition => $message->result];
    }

    private static function start(string $python): ?self
    {
        $schemas = TestData::find('mcp-schema');
        if ($schemas === null) {
            return null;
        }
        $command = ['env', $python, __DIR__ . '/wire_schema.py', $schemas];
        $process = proc_open($command, [['pipe', 'r'], ['pipe', 'w'], ['pipe', 'w']], $pipes);

        return fgets($pipes[1]) === "ready\n" ? new self($process, $pipes) : null;
    }
}
