<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\Provider\PromptProvider;
use Petstack\Roxy\Provider\ResourceProvider;
use Petstack\Roxy\Provider\ToolProvider;
use Petstack\Roxy\Resource;
use Petstack\Roxy\Tool;

/** A provider that offers its definitions to everyone, and so leaves their rules to the server. */
final class Holdings implements ToolProvider, ResourceProvider, PromptProvider
{
    /** @param list<Tool|Resource|Prompt> $definitions */
    public function __construct(
        private readonly array $definitions,
    ) {}

    public function listTools(int $offset, ?int $limit, CallContext $context): iterable
    {
        return array_slice($this->all(Tool::class), $offset, $limit);
    }

    public function listResources(int $offset, ?int $limit, CallContext $context): iterable
    {
        return array_slice($this->all(Resource::class), $offset, $limit);
    }

    public function listPrompts(int $offset, ?int $limit, CallContext $context): iterable
    {
        return array_slice($this->all(Prompt::class), $offset, $limit);
    }

    public function findTool(string $name, CallContext $context): ?Tool
    {
        return array_column($this->all(Tool::class), null, 'name')[$name] ?? null;
    }

    public function findResource(string $uri, CallContext $context): ?Resource
    {
        return array_column($this->all(Resource::class), null, 'uri')[$uri] ?? null;
    }

    public function findPrompt(string $name, CallContext $context): ?Prompt
    {
        return array_column($this->all(Prompt::class), null, 'name')[$name] ?? null;
    }

    private function all(string $class): array
    {
        return array_filter($this->definitions, static fn(object $definition): bool => $definition instanceof $class);
    }
}
