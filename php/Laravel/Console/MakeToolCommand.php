<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Console;

/** @internal */
final class MakeToolCommand extends MakeCommand
{
    /** @var string */
    protected $name = 'make:roxy-tool';

    /** @var string */
    protected $description = 'Create a new MCP tool';

    /** @var string */
    protected $type = 'Tool';
}
