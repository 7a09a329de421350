<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Content\Message;
use Petstack\Roxy\Content\TextContent;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;

final class PromptTest extends ApiTestCase
{
    /** @dataProvider mcpRoutes */
    public function testMessagesKeepTheirRoles(Route $route): void
    {
        $messages = Result::content(new TextContent('a'), Message::assistant('b'), Message::user(new TextContent('c')));
        $server = $this->server()->prompt('prompt', static fn() => $messages, description: 'A dialogue');

        $reply = (new Client($server, $route))->getPrompt('prompt');

        self::assertSame(['user', 'assistant', 'user'], array_column($reply->result()['messages'], 'role'));
        self::assertSame(["a\nb\nc", 'A dialogue'], [$reply->text(), $reply->result()['description']]);
    }

    /** @dataProvider dialects */
    public function testAMessageIsABareBlockWhereThereAreNoRoles(Route $route): void
    {
        self::assertSame(
            [['type' => 'text', 'text' => 'a']],
            $this
                ->serve(static fn() => Message::assistant('a'), $route)
                ->callTool()
                ->blocks(),
        );
    }

    /** @dataProvider routes */
    public function testArgumentsArriveAsStrings(Route $route): void
    {
        $reply = $this->serveArguments($route)->getPrompt('prompt', [
            'who' => 'Ada',
            'age' => 36,
            'height' => 1.7,
            'formal' => false,
        ]);

        self::assertSame('{"who":"Ada","age":"36","height":"1.7","formal":"false"}', $reply->text());
    }

    public static function badArguments(): iterable
    {
        return Route::cross(Route::DIALECTS, [
            'missing' => [['age' => '36']],
            'null' => [['who' => null]],
            'a list' => [['who' => ['Ada']]],
            'an object' => [['who' => ['name' => 'Ada']]],
        ]);
    }

    /** @dataProvider badArguments */
    public function testARequiredArgumentMustBeText(Route $route, array $arguments): void
    {
        self::assertMentions($this->serveArguments($route)->getPrompt('prompt', $arguments)->refusal(), 'who');
    }

    private function serveArguments(Route $route): Client
    {
        $declared = [
            new PromptArgument('who', required: true),
            new PromptArgument('age'),
            new PromptArgument('height'),
            new PromptArgument('formal'),
        ];

        return new Client(
            $this->server()->prompt('prompt', static fn(array $arguments) => $arguments, arguments: $declared),
            $route,
        );
    }
}
