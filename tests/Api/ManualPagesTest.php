<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\Php;
use PHPUnit\Framework\TestCase;

/** The manual holds together. */
final class ManualPagesTest extends TestCase
{
    public function testTheChartShowsThePagesFigures(): void
    {
        $root = dirname(__DIR__, 2);

        self::assertStringEqualsFile(
            "{$root}/docs/performance.svg",
            Php::run(["{$root}/benches/chart.php"])->cleanOutput(),
        );
    }

    public function testEveryLinkLeadsSomewhereAndEveryPageIsInTheContents(): void
    {
        $root = dirname(__DIR__, 2);
        $anchor = static fn(string $heading): string => strtr(
            preg_replace('/[^\w -]/', '', strtolower($heading)),
            ' ',
            '-',
        );
        foreach (["{$root}/README.md", ...glob("{$root}/docs/*.md")] as $page) {
            preg_match_all(
                '/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/',
                file_get_contents($page),
                $links,
                PREG_SET_ORDER,
            );
            foreach ($links as [$link, $file, $section]) {
                $target = $file === '' ? $page : dirname($page) . "/{$file}";
                self::assertFileExists($target, "{$page}: {$link}");
                preg_match_all('/^#+ (.*)$/m', $section === '' ? '' : file_get_contents($target), $headings);
                self::assertContains($section, ['', ...array_map($anchor, $headings[1])], "{$page}: {$link}");
            }
        }
        foreach (glob("{$root}/docs/*.md") as $page) {
            self::assertStringContainsString('(docs/' . basename($page) . ')', file_get_contents("{$root}/README.md"));
        }
    }
}
