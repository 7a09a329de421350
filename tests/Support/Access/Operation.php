<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

/** What a client can do with the definitions that the access tests name `diary`. */
enum Operation: string
{
    case ListTools = 'list tools';
    case ListResources = 'list resources';
    case ListTemplates = 'list templates';
    case ListPrompts = 'list prompts';
    case Call = 'call';
    case Read = 'read';
    case ReadTemplate = 'read by template';
    case GetPrompt = 'get prompt';
    case CompletePrompt = 'complete prompt';
    case CompleteTemplate = 'complete template';
    case Custom = 'custom method';
    case Subscribe = 'subscribe';
    case Listen = 'listen';

    public const IN_ENVELOPES = [
        self::ListTools,
        self::ListResources,
        self::ListPrompts,
        self::Call,
        self::Read,
        self::ReadTemplate,
        self::GetPrompt,
    ];

    /** @return array{string, array<string, mixed>} The method and its params. */
    public function request(): array
    {
        $argument = ['argument' => ['name' => 'day', 'value' => '']];

        return match ($this) {
            self::ListTools => ['tools/list', []],
            self::ListResources => ['resources/list', []],
            self::ListTemplates => ['resources/templates/list', []],
            self::ListPrompts => ['prompts/list', []],
            self::Call => ['tools/call', ['name' => 'diary']],
            self::Read => ['resources/read', ['uri' => 'diary://today']],
            self::ReadTemplate => ['resources/read', ['uri' => 'diary://days/monday']],
            self::GetPrompt => ['prompts/get', ['name' => 'diary']],
            self::CompletePrompt => [
                'completion/complete',
                ['ref' => ['type' => 'ref/prompt', 'name' => 'diary'], ...$argument],
            ],
            self::CompleteTemplate => [
                'completion/complete',
                ['ref' => ['type' => 'ref/resource', 'uri' => 'diary://days/{day}'], ...$argument],
            ],
            self::Custom => ['diary/export', []],
            self::Subscribe => ['resources/subscribe', ['uri' => 'diary://today']],
            self::Listen => [
                'subscriptions/listen',
                ['notifications' => ['resourceSubscriptions' => ['diary://today', 'diary://days/monday']]],
            ],
        };
    }

    /** Whether it succeeds for any principal, and leaves out what that one may not use. */
    public function filters(): bool
    {
        return str_starts_with($this->value, 'list');
    }
}
