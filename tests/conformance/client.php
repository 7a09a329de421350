<?php

declare(strict_types=1);

// The client that the conformance suite runs: php client.php URL. It uses whatever the server offers.

use Petstack\Roxy\Client;
use Petstack\Roxy\Client\OAuthFlow;
use Petstack\Roxy\Tests\Process\Client\Support\Browser;

require dirname(__DIR__) . '/bootstrap.php';

$scenario = (string) getenv('MCP_CONFORMANCE_SCENARIO');
$context = json_decode((string) getenv('MCP_CONFORMANCE_CONTEXT'), associative: true) ?? [];

$client = new Client(
    $argv[1],
    oauth: str_starts_with($scenario, 'auth/client-credentials')
        ? OAuthFlow::clientCredentials($context['client_id'], $context['client_secret'])
        : OAuthFlow::authorizationCode(
            redirectUri: 'http://localhost:3000/callback',
            browser: Browser::visit(...),
            clientId: $context['client_id'] ?? null,
            clientSecret: $context['client_secret'] ?? null,
            clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
        ),
    elicit: static fn(): array => $scenario === 'sep-2322-client-request-state' ? ['confirmed' => true] : [],
    sample: static fn(): string => 'A sample',
    roots: static fn(): array => ['file:///project'],
);

$tools = array_column($client->listTools(), 'inputSchema', 'name');
$calls = $context['toolCalls'] ?? array_map(static fn(string $name): array => [
    'name' => $name,
    'arguments' => match ($name) {
        'add_numbers' => ['a' => 2, 'b' => 3],
        'json_schema_echo' => ['schema' => $tools['json_schema_2020_12_tool']],
        default => [],
    },
], array_keys($tools));

foreach ($client->callTools(array_map(array_values(...), $calls)) as $result) {
    echo $result->text, "\n";
}

$capabilities = $client->info()['capabilities'];
foreach (array_key_exists('resources', $capabilities) ? $client->listResources() : [] as $resource) {
    $client->readResource($resource['uri']);
}
foreach (array_key_exists('prompts', $capabilities) ? $client->listPrompts() : [] as $prompt) {
    $client->getPrompt($prompt['name']);
}
