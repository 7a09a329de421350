<?php

declare(strict_types=1);

namespace Petstack\Roxy\Provider;

/** A source of definitions. Implement ToolProvider, ResourceProvider, PromptProvider, or several. */
interface Provider {}
