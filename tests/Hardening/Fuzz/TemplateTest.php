<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Hardening\Support\RandomTemplate;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Route;

/** Random URI templates, read with their own expansions and with damaged ones. */
final class TemplateTest extends FuzzTestCase
{
    private const SYNTAX = [
        '{',
        '}',
        '{x}',
        '{+y}',
        '{/z*}',
        '{?q}',
        '*',
        ',',
        '/',
        '..',
        '/../',
        '%2e%2E',
        '%2F',
        '%00',
        '%',
        '?',
        '&',
        '#',
        ';',
        '\\',
        '(',
        '$',
    ];

    /** @var array<string, Server> Each template of the round's server, on a server of its own. */
    private array $alone;

    public function testTemplates(): void
    {
        $this->fuzz(300, $this->round(...), 'all matched', 'some matched none');
    }

    private function round(): string
    {
        $server = $this->server();
        $this->alone = [];
        $uris = [];
        do {
            $uri = $this->addTemplate($server);
            array_push($uris, $uri, mb_scrub($this->mutator->text($uri, self::SYNTAX)));
            // Searches between two changes must leave nothing stale behind.
            $this->isMatched($server, $uri);
            $this->isMatched($server, $uri);
        } while (!$this->oneIn(4));
        if ($this->oneIn(2)) {
            $server->removeResourceTemplate((string) array_key_first($this->alone));
            $this->alone = array_slice($this->alone, 1, preserve_keys: true);
        }
        $matched = array_filter($uris, fn(string $uri): bool => $this->isMatched($server, $uri));

        return $matched === $uris ? 'all matched' : 'some matched none';
    }

    /** Gives a URI for the template. */
    private function addTemplate(Server $server): string
    {
        [$whole, $uri, $variables] = (new RandomTemplate($this->random))->expansion();
        $template = $this->oneIn(4) ? $this->mutator->text($whole, self::SYNTAX) : $whole;
        try {
            self::offer($server, $template);
        } catch (\InvalidArgumentException $refusal) {
            self::assertTrue($template !== $whole || array_key_exists($template, $this->alone), $refusal->getMessage());

            return $uri;
        }
        $this->alone[$template] = self::offer($this->server(), $template);
        if ($template === $whole) {
            self::assertEquals([$template, $variables], self::read($this->alone[$template], $uri), $uri);
        }

        return $uri;
    }

    /** Among several templates, the first that matches by itself must win. */
    private function isMatched(Server $server, string $uri): bool
    {
        $matches = array_filter(array_map(static fn(Server $one): ?array => self::read($one, $uri), $this->alone));
        self::assertSame(array_values($matches)[0] ?? null, self::read($server, $uri), $uri);
        array_map(self::assertConfined(...), $matches);

        return $matches !== [];
    }

    private static function assertConfined(array $match): void
    {
        [$template, $variables] = $match;
        preg_match_all('/\{[?&]([^}]*)/', $template, $queries);
        $inPath = array_diff_key($variables, array_flip(preg_split('/[,*]/', implode(',', $queries[1]))));
        array_walk_recursive($inPath, static fn(string $value) => self::assertDoesNotMatchRegularExpression(
            '~\0|(^|[/\\\\])\.\.($|[/\\\\])~D',
            $value,
            $template,
        ));
    }

    private static function offer(Server $server, string $template): Server
    {
        return $server->resourceTemplate($template, 'template', static fn(string $_, array $variables): array => [
            $template,
            $variables,
        ]);
    }

    /** @return array{string, array}|null The template that matched, and its variables. */
    private static function read(Server $server, string $uri): ?array
    {
        $reply = Route::Raw->deliver($server, Json::message('resources/read', ['uri' => $uri]));

        return $reply->at('error', 'code') === -32002 ? null : Json::decode($reply->text());
    }
}
