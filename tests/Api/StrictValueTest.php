<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Route;

/** What a written schema or a form lets through. */
final class StrictValueTest extends ApiTestCase
{
    private const FORM = ['type' => 'object', 'properties' => ['email' => ['type' => 'string', 'format' => 'email']]];

    public static function formats(): iterable
    {
        yield ['date', '2024-02-29', '2026-13-45'];
        yield ['date-time', '2026-03-01T10:00:00Z', '2026-03-01T25:00:00Z'];
        yield ['email', 'ada@example.test', 'nope'];
        yield ['uri', 'https://example.test/a?b', 'no uri'];
        yield ['uuid', '123e4567-e89b-12d3-a456-426614174000', '123'];
    }

    /** @dataProvider formats */
    public function testAKnownFormatIsCheckedInArgumentsAndResults(string $format, string $good, string $bad): void
    {
        $schema = self::holding(['type' => 'string', 'format' => $format]);
        $client = $this->serveSchema($schema);
        $client->server->tool(
            'echo',
            'Echoes',
            self::ANY_OBJECT,
            static fn(array $arguments) => $arguments,
            outputSchema: $schema,
        );

        self::assertSame('ok', $client->callTool('tool', ['value' => $good])->text());
        self::assertMentions($client->callTool('tool', ['value' => $bad])->toolError(), 'value', $format);
        self::assertSame(
            ['value' => $good],
            $client->callTool('echo', ['value' => $good])->result()['structuredContent'],
        );
        self::assertMentions($client->callTool('echo', ['value' => $bad])->toolError(), 'outputSchema');
    }

    /** @dataProvider dialects */
    public function testAnAnswerMeetsItsFormatsAndHasOnlyTheFieldsOfItsForm(Route $route): void
    {
        $client = $this->serve(static fn(array $arguments, CallContext $context) => $context->hasElicitationResults()
            ? json_encode($context->firstElicitationResult())
            : Result::elicit('Where to?', self::FORM), $route);
        $conversation = new Conversation($client, [
            Conversation::accept(['email' => 'nope']),
            Conversation::accept(['email' => 'ada@example.test', 'is_admin' => true]),
        ]);

        self::assertSame('{"email":"ada@example.test"}', $conversation->request()->text());
    }

    public function testAKeyInAnotherSpellingIsRepairedOrElseRefused(): void
    {
        $schema = ['type' => 'object', 'properties' => ['dryRun' => ['type' => 'boolean']]];
        $this->serveSchema($schema)->callTool('tool', ['dry_run' => true, 'other' => 1])->result();
        $strict = $this->serveSchema($schema, strictArguments: true)->callTool('tool', ['dry_run' => true]);

        self::assertSame([['dryRun' => true, 'other' => 1]], $this->received);
        self::assertMentions($strict->toolError(), 'dry_run', 'dryRun');
    }

    public function testAPromptsArgumentInAnotherSpellingIsRepaired(): void
    {
        $server = $this->server()->prompt(
            'prompt',
            static fn(array $arguments): string => json_encode($arguments),
            arguments: [new PromptArgument('orderId', required: true)],
        );

        self::assertSame(
            '{"orderId":"7"}',
            (new Client($server))
                ->getPrompt('prompt', ['order_id' => '7'])
                ->text(),
        );
    }

    public function testEverySpellingOfANameStandsForIt(): void
    {
        $random = new \Random\Randomizer(new \Random\Engine\Mt19937(14));
        for ($round = 0; $round < 200; $round++) {
            $letters = str_split(substr($random->shuffleBytes('abcdefghijklmnop'), 0, $random->getInt(2, 9)));
            $spell = static fn(): string => rtrim(
                implode('', array_map(
                    static fn(string $letter): string => [
                        $letter,
                        strtoupper($letter),
                        "{$letter}_",
                        "{$letter}-",
                    ][$random->getInt(0, 3)],
                    $letters,
                )),
                '_-',
            );
            $name = $spell();
            $this
                ->serveSchema(['type' => 'object', 'properties' => [$name => ['type' => 'integer']]])
                ->callTool('tool', [$spell() => $round])
                ->result();

            self::assertSame([$name => $round], $this->received[$round]);
        }
    }
}
