<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Typed;

use Psr\Container\ContainerInterface;

final class Container implements ContainerInterface
{
    /** @var list<string> */
    public array $asked = [];

    public function __construct(
        private readonly array $services,
    ) {}

    public function get(string $id): mixed
    {
        $this->asked[] = $id;

        return $this->services[$id] ?? throw new \OutOfBoundsException("No service {$id}.");
    }

    public function has(string $id): bool
    {
        return array_key_exists($id, $this->services);
    }
}
