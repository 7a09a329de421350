<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Console;

/** @internal */
final class MakeResourceCommand extends MakeCommand
{
    /** @var string */
    protected $name = 'make:roxy-resource';

    /** @var string */
    protected $description = 'Create a new MCP resource';

    /** @var string */
    protected $type = 'Resource';
}
