<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Symfony\Component\HttpKernel\Attribute\ValueResolver;

/**
 * Shows Symfony's argument resolver, which takes whole controllers, one parameter of a handler.
 *
 * @internal
 */
final class OneParameter extends \ReflectionFunction
{
    public function __construct(
        private readonly \ReflectionParameter $parameter,
    ) {
        // Without one, Symfony would look for a value by the parameter's name.
        if ($parameter->getAttributes(ValueResolver::class, \ReflectionAttribute::IS_INSTANCEOF) === []) {
            throw new \LogicException(
                SymfonyBridge::idOf($parameter)
                . ' cannot be supplied: the container reads such an attribute only on a '
                . 'handler of a marked service, and in the constructor of a class that is the type of its parameter.',
            );
        }
        parent::__construct(static function (): void {});
    }

    /** @return list<\ReflectionParameter> */
    #[\Override]
    public function getParameters(): array
    {
        return [$this->parameter];
    }
}
