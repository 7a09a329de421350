<?php

declare(strict_types=1);

namespace Petstack\Roxy\Attribute;

use Petstack\Roxy\RateLimit;
use Petstack\Roxy\Server;
use Petstack\Roxy\Task;

/**
 * Makes a method, a closure or an invokable class a tool. Its parameters give the input schema, and its
 * return type the output schema.
 *
 * @phpstan-import-type Icon from Server
 */
#[\Attribute(\Attribute::TARGET_CLASS
| \Attribute::TARGET_FUNCTION
| \Attribute::TARGET_METHOD
| \Attribute::IS_REPEATABLE)]
final class AsTool
{
    /**
     * @param string|null $name Default: the method's name in snake case.
     * @param string|null $description Default: the docblock's text.
     * @param array<string, mixed>|null $outputSchema Replaces the one derived from the return type.
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta Sent as `_meta`.
     * @param list<string>|null $scopes The caller must hold all of them to see or use this.
     * @param string|array{class-string, string}|null $authorize Names a function or static method; see Tool.
     * @param list<'model'|'app'>|null $visibility
     */
    public function __construct(
        public readonly ?string $name = null,
        public readonly ?string $description = null,
        public readonly ?string $title = null,
        public readonly ?bool $readOnly = null,
        public readonly ?bool $destructive = null,
        public readonly ?bool $idempotent = null,
        public readonly ?bool $openWorld = null,
        public readonly ?array $outputSchema = null,
        public readonly ?array $icons = null,
        public readonly ?array $meta = null,
        public readonly ?array $scopes = null,
        public readonly string|array|null $authorize = null,
        public readonly ?RateLimit $rateLimit = null,
        public readonly Task|bool|null $task = null,
        public readonly ?string $view = null,
        public readonly ?array $visibility = null,
    ) {}
}
