<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\TestData;

/** A real catalog of tools, listed and called. */
final class CatalogTest extends ApiTestCase
{
    /** @dataProvider dialects */
    public function testEveryToolIsListedAsDefinedAndItsSchemaCompiles(Route $route): void
    {
        $json = file_get_contents(TestData::path('github-tools/catalog.json'));
        $client = new Client($this->server(), $route);
        foreach (Json::decode($json) as $tool) {
            $client->server->tool($tool['name'], $tool['description'], $tool['inputSchema'], static fn() => 'ok');
        }

        $reply = Json::decodeObjects($client->request('tools/list')->body);
        $listed = array_column(
            ($reply->result ?? $reply)->tools,
            $route->isEnvelope() ? 'input_schema' : 'inputSchema',
            'name',
        );
        self::assertSameJson(array_column(Json::decodeObjects($json), 'inputSchema', 'name'), $listed);

        foreach ($listed as $name => $schema) {
            $reply = $client->callTool($name);
            $required = $schema->required ?? [];
            self::assertMentions(
                $required === [] ? $reply->text() : $reply->toolError(),
                ...array_slice($required, 0, 2),
            );
        }
        self::assertSame([], $this->log->records);
    }
}
