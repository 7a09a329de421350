<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony\DependencyInjection;

use Petstack\Roxy\Symfony\SymfonyBridge;
use Symfony\Component\DependencyInjection\ContainerBuilder;

/**
 * Finds the services that the server will ask its container for when it calls or constructs a class.
 *
 * @internal
 */
final class InjectedServices
{
    /** @var array<string, true> */
    private array $seen = [];

    public function __construct(
        private readonly ContainerBuilder $container,
        private readonly References $references,
    ) {}

    /** @param \ReflectionClass<object> $class */
    public function add(\ReflectionClass $class): void
    {
        foreach (self::constructorParameters($class) as $parameter) {
            $this->references->addInjected($parameter);
        }
        foreach (HandlerClass::handlers($class) as $handler) {
            foreach ($handler->getParameters() as $parameter) {
                $this->addParameter($parameter);
            }
        }
    }

    private function addParameter(\ReflectionParameter $parameter): void
    {
        $type = References::typeOf($parameter);
        $wired = WiredParameter::definition($parameter);
        if ($wired !== null) {
            $this->references->addValue(SymfonyBridge::idOf($parameter), $wired);

            return;
        }
        if (
            $this->references->addInjected($parameter)
            || HandlerClass::isResolved($parameter)
            || $type === \DateTimeInterface::class
        ) {
            return;
        }
        if (interface_exists($type) && $parameter->getDeclaringFunction()->name !== '__construct') {
            $this->references->require($type, $parameter);
        }
        $this->addClass($type);
    }

    /** Only autowiring will show whether it is a service, or data that may need services. */
    private function addClass(string $name): void
    {
        if (array_key_exists($name, $this->seen)) {
            return;
        }
        $this->seen[$name] = true;
        if ($this->references->addIfRegistered($name)) {
            $parameters = self::constructorParameters($this->container->getReflectionClass($name, throw: false));
            array_walk($parameters, $this->addParameter(...));
        }
    }

    /**
     * @param \ReflectionClass<object>|null $class
     * @return array<\ReflectionParameter>
     */
    private static function constructorParameters(?\ReflectionClass $class): array
    {
        return $class?->getConstructor()?->getParameters() ?? [];
    }
}
