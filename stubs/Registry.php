<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** A live view of what is registered on a Server. Providers' definitions are not in it. */
final class Registry
{
    private function __construct() {}

    /** @return list<Tool> */
    public function tools(): array {}

    public function tool(string $name): ?Tool {}

    /** @return list<Resource> */
    public function resources(): array {}

    public function resource(string $uri): ?Resource {}

    /** @return list<ResourceTemplate> */
    public function resourceTemplates(): array {}

    public function resourceTemplate(string $uriTemplate): ?ResourceTemplate {}

    /** @return list<Prompt> */
    public function prompts(): array {}

    public function prompt(string $name): ?Prompt {}
}
