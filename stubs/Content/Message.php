<?php

declare(strict_types=1);

namespace Petstack\Roxy\Content;

/** A block with its speaker, for prompts and sampling. A bare block is spoken by the user. */
final class Message implements Content
{
    /** @var 'user'|'assistant' */
    public readonly string $role;

    public readonly Content $content;

    private function __construct() {}

    public static function user(Content|string $content): Message {}

    public static function assistant(Content|string $content): Message {}

    public function toArray(): array {}
}
