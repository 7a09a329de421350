<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Provider\PromptProvider;
use Petstack\Roxy\Provider\ResourceProvider;
use Petstack\Roxy\Provider\ToolProvider;
use Petstack\Roxy\Resource;
use Petstack\Roxy\Tool;

/** A provider of tools, resources and prompts that records what it is asked. */
final class Shelf implements ToolProvider, ResourceProvider, PromptProvider
{
    /** @var list<string> */
    public array $queries = [];

    /** @param list<string> $names A resource's URI is app://<name>. */
    public function __construct(
        private readonly array $names,
        private readonly string $answer = 'provided',
    ) {}

    public function listTools(int $offset, ?int $limit, CallContext $context): iterable
    {
        return $this->page($offset, $limit, $this->tool(...));
    }

    public function listResources(int $offset, ?int $limit, CallContext $context): iterable
    {
        return new \ArrayIterator(iterator_to_array($this->page($offset, $limit, $this->resource(...))));
    }

    public function listPrompts(int $offset, ?int $limit, CallContext $context): iterable
    {
        return iterator_to_array($this->page($offset, $limit, $this->prompt(...)));
    }

    public function findTool(string $name, CallContext $context): ?Tool
    {
        return $this->has($name) ? $this->tool($name) : null;
    }

    public function findResource(string $uri, CallContext $context): ?Resource
    {
        $name = substr($uri, strlen('app://'));

        return $this->has($name) ? $this->resource($name) : null;
    }

    public function findPrompt(string $name, CallContext $context): ?Prompt
    {
        return $this->has($name) ? $this->prompt($name) : null;
    }

    private function page(int $offset, ?int $limit, \Closure $define): \Generator
    {
        $this->queries[] = "list {$offset} {$limit}";
        foreach (array_slice($this->names, $offset, $limit) as $name) {
            yield $name => $define($name);
        }
    }

    private function has(string $name): bool
    {
        $this->queries[] = "find {$name}";

        return in_array($name, $this->names, true);
    }

    private function tool(string $name): Tool
    {
        $schema = ['type' => 'object', 'properties' => [$name => ['type' => 'integer']]];

        return new Tool($name, 'Provided', $schema, fn(): string => $this->answer);
    }

    private function resource(string $name): Resource
    {
        return new Resource("app://{$name}", $name, fn(): string => $this->answer);
    }

    private function prompt(string $name): Prompt
    {
        return new Prompt(
            $name,
            fn(): string => $this->answer,
            arguments: [new PromptArgument('tone')],
            completions: ['tone' => ['dry']],
        );
    }
}
