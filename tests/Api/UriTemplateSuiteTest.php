<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\TestData;

/** The RFC 6570 test cases, read backwards: an expansion must give back its variables. */
final class UriTemplateSuiteTest extends ApiTestCase
{
    /** Adjacent values, a value that is the whole of an empty expression, and a gap before an unnamed value. */
    private const AMBIGUOUS = '/}{[+\w]|{[+]?(empty|undef)}|{[+#.\/]?undef,/';

    /**
     * @testWith ["spec-examples.json"]
     *           ["spec-examples-by-section.json"]
     */
    public function testExpansionsAreReadBack(string $file): void
    {
        $expected = [];
        $actual = [];
        foreach (TestData::json("uri-templates/{$file}") as $group) {
            foreach ($group['testcases'] as [$template, $expansions]) {
                $variables = self::variablesOf($template, $group['variables']);
                if ($variables === null || preg_match(self::AMBIGUOUS, $template) === 1) {
                    continue;
                }
                foreach ((array) $expansions as $uri) {
                    $expected["{$template} {$uri}"] = $variables;
                    $actual["{$template} {$uri}"] = $this->match($template, $uri);
                }
            }
        }

        self::assertGreaterThan(30, count($expected));
        self::assertSame($expected, $actual);
    }

    public function testMalformedTemplatesFailAtRegistration(): void
    {
        foreach (TestData::json('uri-templates/negative-tests.json')['Failure Tests']['testcases'] as [$template]) {
            self::assertThrows(\InvalidArgumentException::class, fn() => $this->match($template, ''), 'template');
        }
    }

    /** Null where the expansion loses information: prefixes, maps, and lists that are not exploded. */
    private static function variablesOf(string $template, array $values): ?array
    {
        preg_match_all('/\{[+#.\/;?&]?(.*?)}/', $template, $expressions);
        $variables = [];
        foreach (explode(',', implode(',', $expressions[1])) as $spec) {
            $name = rtrim($spec, '*');
            $value = $values[$name] ?? null;
            $isList = is_array($value) && array_is_list($value);
            if (str_contains($spec, ':') || is_array($value) && !$isList || $isList !== str_ends_with($spec, '*')) {
                return null;
            }
            $variables[$name] = $value;
        }
        ksort($variables);

        return array_filter($variables, static fn(mixed $value): bool => $value !== null && $value !== []);
    }

    private function match(string $template, string $uri): ?array
    {
        $matched = null;
        $record = static function (string $uri, array $variables) use (&$matched): string {
            ksort($variables);
            $matched = $variables;

            return $uri;
        };
        $this
            ->server()
            ->resourceTemplate("app:{$template}", 'template', $record)
            ->handleRaw(Json::message('resources/read', ['uri' => "app:{$uri}"]));

        return $matched;
    }
}
