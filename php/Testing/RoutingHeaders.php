<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

use Petstack\Roxy\Server;

/**
 * The headers in which a client repeats parts of its request for gateways.
 *
 * @internal
 */
final class RoutingHeaders
{
    /**
     * @param array<string, mixed> $params
     * @return array<string, string>
     */
    public static function of(Server $server, string $method, array $params): array
    {
        $name = (string) ($params['name'] ?? $params['uri'] ?? $params['taskId'] ?? '');
        $isNamed =
            in_array($method, ['tools/call', 'resources/read', 'prompts/get'], strict: true)
            || str_starts_with($method, 'tasks/');
        $values = $isNamed ? ['Mcp-Name' => $name] : [];
        $schema = $method === 'tools/call' ? $server->registry()->tool($name)?->inputSchema : null;
        $values += self::marked($schema, $params['arguments'] ?? null);

        return ['Mcp-Method' => $method, ...array_map(self::encode(...), $values)];
    }

    /** @return array<string, mixed> The arguments that the schema marks with `x-mcp-header`, at any depth. */
    private static function marked(mixed $schema, mixed $value): array
    {
        $header = (string) Data::at($schema, 'x-mcp-header');
        $values = $header === '' || $value === null ? [] : ["Mcp-Param-{$header}" => $value];
        foreach (Data::arrays(Data::at($schema, 'properties')) as $name => $property) {
            $values += self::marked($property, Data::array($value)[$name] ?? null);
        }

        return $values;
    }

    private static function encode(mixed $value): string
    {
        return '=?base64?' . base64_encode(is_string($value) ? $value : Data::show($value)) . '?=';
    }
}
