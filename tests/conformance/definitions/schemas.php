<?php

declare(strict_types=1);

use Petstack\Roxy\Server;

return static function (Server $server): void {
    $string = ['type' => 'string'];
    $server->tool(
        name: 'test_custom_headers',
        description: 'Has an argument that is mirrored in a header',
        inputSchema: ['type' => 'object', 'properties' => ['region' => [...$string, 'x-mcp-header' => 'Region']]],
        handler: static fn(array $arguments): string => $arguments['region'] ?? 'nowhere',
    );
    $server->tool(
        name: 'json_schema_2020_12_tool',
        description: 'Tool with JSON Schema 2020-12 features',
        inputSchema: [
            '$schema' => 'https://json-schema.org/draft/2020-12/schema',
            'type' => 'object',
            '$defs' => [
                'address' => [
                    '$anchor' => 'addressDef',
                    'type' => 'object',
                    'properties' => ['street' => $string, 'city' => $string],
                ],
            ],
            'properties' => [
                'name' => $string,
                'address' => ['$ref' => '#/$defs/address'],
                'contactMethod' => [...$string, 'enum' => ['phone', 'email']],
                'phone' => $string,
                'email' => $string,
            ],
            'allOf' => [['anyOf' => [['required' => ['phone']], ['required' => ['email']]]]],
            'if' => ['properties' => ['contactMethod' => ['const' => 'phone']], 'required' => ['contactMethod']],
            'then' => ['required' => ['phone']],
            'else' => ['required' => ['email']],
            'additionalProperties' => false,
        ],
        handler: static fn(array $arguments): array => $arguments,
    );
};
