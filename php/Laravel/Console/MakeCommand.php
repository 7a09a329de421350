<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Console;

use Illuminate\Console\GeneratorCommand;
use Illuminate\Support\Str;
use Symfony\Component\Console\Input\InputOption;

/**
 * Writes a class into app/Mcp from the stub that is named after its type.
 *
 * @internal
 */
abstract class MakeCommand extends GeneratorCommand
{
    #[\Override]
    protected function getStub(): string
    {
        return dirname(__DIR__) . '/stubs/' . strtolower($this->type) . '.stub';
    }

    /** @param string $rootNamespace */
    #[\Override]
    protected function getDefaultNamespace($rootNamespace): string
    {
        return "{$rootNamespace}\\Mcp";
    }

    /** @param string $name */
    #[\Override]
    protected function buildClass($name): string
    {
        return str_replace('{{ slug }}', Str::kebab(class_basename($name)), parent::buildClass($name));
    }

    /** @return list<InputOption> */
    #[\Override]
    protected function getOptions(): array
    {
        return [new InputOption('force', 'f', InputOption::VALUE_NONE, 'Replace the class if it exists')];
    }
}
