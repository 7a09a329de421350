<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel;

use Illuminate\Container\Attributes\Bind;
use Illuminate\Container\Attributes\Scoped;
use Illuminate\Container\Attributes\Singleton;
use Illuminate\Container\Util;
use Illuminate\Http\Request;
use Petstack\Roxy\Framework\Bridge;
use Petstack\Roxy\Framework\Destination;
use Symfony\Component\HttpFoundation\Request as BaseRequest;

/** @internal */
final class LaravelBridge extends Bridge
{
    /** @var (\Closure(): void)|null Sets up the users and the session that a test has given no credentials for. */
    public ?\Closure $test = null;

    public function __construct(
        private readonly string $server,
        private readonly GuardUsers $users,
    ) {}

    #[\Override]
    public function isService(string $class): bool
    {
        $app = app();
        /** @var list<\ReflectionAttribute<object>> $attributes */
        $attributes = class_exists($class) ? (new \ReflectionClass($class))->getAttributes() : [];
        $names = array_map(static fn(\ReflectionAttribute $attribute): string => $attribute->getName(), $attributes);

        return (
            $app->bound($class)
            || array_column($app->contextual, $class) !== []
            || array_intersect($names, [Bind::class, Scoped::class, Singleton::class]) !== []
        );
    }

    #[\Override]
    public function resolve(\ReflectionParameter $parameter): mixed
    {
        $attribute = Util::getContextualAttributeFromDependency($parameter) ?? throw new \LogicException(
            "Laravel cannot supply \${$parameter->name}: its attribute is Symfony's.",
        );
        /** @var mixed $value */
        $value = app()->resolveFromAttribute($attribute, $parameter);
        /** @var list<\ReflectionAttribute<object>> $attributes */
        $attributes = $parameter->getAttributes();
        app()->fireAfterResolvingAttributeCallbacks($attributes, $value);

        return $value;
    }

    #[\Override]
    public function refuse(\Throwable $thrown): void
    {
        ToolErrors::refuse($thrown);
    }

    #[\Override]
    protected function routes(?string $host): array
    {
        return Routes::urlsOf($this->server, $host);
    }

    #[\Override]
    protected function currentRequest(): ?Request
    {
        $request = app(Request::class);

        return $request->getRouteResolver()() === null ? null : $request;
    }

    #[\Override]
    protected function enter(?BaseRequest $request, Destination $destination, \Closure $core): void
    {
        $replay = function (ConfigChanges $changes) use ($request, $destination, $core): void {
            if ($this->test !== null) {
                ($this->test)();
            }

            (new RouteReplay($this->users, $changes, $destination, $core))->run(
                $request === null ? null : Request::createFromBase($request),
            );
        };
        // stdio has one tenant, whose calls may build on each other.
        $this->destination === null
            ? RequestState::apart(static fn(ConfigChanges $changes) => RequestState::keepingInstances(
                static fn() => $replay($changes),
            ))
            : RequestState::apart($replay);
    }
}
