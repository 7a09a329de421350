<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Files;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\TestData;
use Petstack\Roxy\Tests\Support\WireSchema;

/** The test client checks every reply against the wire schemas. This shows that the check is at work. */
final class WireSchemaTest extends ApiTestCase
{
    /** @dataProvider revisions */
    public function testTheValidatorTellsGoodRepliesFromBad(Route $route): void
    {
        TestData::path('mcp-schema');
        $schema = WireSchema::shared() ?? self::markTestSkipped(
            "Needs Python's jsonschema (Debian: python3-jsonschema).",
        );
        $result = Json::decodeObjects($this->serve(static fn() => 'hello', $route)->callTool()->body)->result;

        self::assertSame([], $schema->faults($route->revision(), 'CallToolResult', $result));
        $result->content[0]->type = 'poem';
        self::assertNotSame([], $schema->faults($route->revision(), 'CallToolResult', $result));
    }

    public function testTheRequestsThatTheSpecificationShowsAreAnswered(): void
    {
        $answer = static fn() => 'hello';
        $server = $this
            ->server()
            ->tool('get_weather', 'Weather', self::ANY_OBJECT, $answer)
            ->resourceTemplate('file:///{+path}', 'files', $answer)
            ->prompt(
                'code_review',
                $answer,
                arguments: [new PromptArgument('code'), new PromptArgument('language')],
                completions: ['language' => ['python']],
            );
        $examples = TestData::path('mcp-schema/examples-2026-07-28');

        foreach ([
            'Discover',
            'ListTools',
            'CallTool',
            'ListResources',
            'ListResourceTemplates',
            'ReadResource',
            'ListPrompts',
            'GetPrompt',
            'Complete',
        ] as $name) {
            $files = Files::under("{$examples}/{$name}Request");
            self::assertNotEmpty($files);
            foreach (array_map(file_get_contents(...), $files) as $json) {
                $reply = Route::Raw->deliver($server, $json);

                self::assertSame('complete', $reply->result()['resultType']);
                self::assertSame(Json::decode($json)['id'], $reply->at('id'));
                WireSchema::shared()?->assertValid(Route::STATELESS, Json::decode($json)['method'], $reply->body);
            }
        }
    }
}
