<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Console;

/** @internal */
final class MakePromptCommand extends MakeCommand
{
    /** @var string */
    protected $name = 'make:roxy-prompt';

    /** @var string */
    protected $description = 'Create a new MCP prompt';

    /** @var string */
    protected $type = 'Prompt';
}
