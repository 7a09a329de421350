<?php

declare(strict_types=1);

namespace Petstack\Roxy\Framework;

use Petstack\Roxy\CacheHint;
use Petstack\Roxy\OAuth;
use Petstack\Roxy\RateLimit;

/**
 * Turns a server's entry in a framework's configuration into the named arguments of Server.
 *
 * @internal
 */
final class ServerOptions
{
    public const DEFAULT_SERVER = 'default';

    private const OBJECTS = ['cache' => CacheHint::class, 'oauth' => OAuth::class, 'rateLimit' => RateLimit::class];

    /**
     * @param string $key The server's key in the configuration.
     * @param array<string, mixed> $options Server's parameters in snake case, with arrays in place of objects.
     * @param string $appSecret The server's own secret is derived from it, so neither reveals the other.
     * @param string $storage A folder of the application's, which gets one for each server.
     * @return array<string, mixed>
     */
    public static function arguments(
        string $key,
        array $options,
        #[\SensitiveParameter]
        string $appSecret,
        string $storage,
    ): array {
        $arguments = self::named($options);
        foreach (array_intersect_key(self::OBJECTS, $arguments) as $name => $class) {
            /** @var array<string, mixed> $fields */
            $fields = $arguments[$name];
            $arguments[$name] = (new \ReflectionClass($class))->newInstanceArgs(self::named($fields));
        }
        // A store that several servers share tells them apart by name.
        $arguments += $key === self::DEFAULT_SERVER ? [] : ['name' => $key];
        $arguments['secret'] ??= $appSecret === '' ? null : hash_hmac('sha256', "roxy {$key}", $appSecret);
        $arguments['stateDir'] ??= "{$storage}/{$key}";

        return $arguments;
    }

    /** Where clients look for the OAuth metadata of the server whose URL is $resource. */
    public static function metadataPath(string $resource): string
    {
        return '/.well-known/oauth-protected-resource'
        . rtrim((string) parse_url($resource, PHP_URL_PATH), characters: '/');
    }

    /**
     * @param array<string, mixed> $options
     * @return array<string, mixed>
     */
    private static function named(array $options): array
    {
        $named = [];
        foreach (array_keys($options) as $option) {
            // Null is what an unset environment variable gives, so it means the default, unless it has a meaning.
            if ($options[$option] === null && $option !== 'call_timeout') {
                continue;
            }
            $named[lcfirst(strtr(ucwords($option, separators: '_'), ['_' => '']))] = $options[$option];
        }

        return $named;
    }
}
