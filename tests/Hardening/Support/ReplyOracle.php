<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\Json;
use PHPUnit\Framework\Assert;

/** What holds for the reply to any text at all. */
final class ReplyOracle
{
    /** Names the kind of reply. */
    public static function check(string $body, string $reply): string
    {
        $case = "{$body}\n{$reply}";
        $sent = json_decode($body, associative: true);
        $isJson = json_last_error() === JSON_ERROR_NONE;
        $isRequest =
            ($sent['jsonrpc'] ?? null) === '2.0'
            && is_string($sent['method'] ?? null)
            && (is_int($sent['id'] ?? null) || is_string($sent['id'] ?? null));
        if ($reply === '') {
            Assert::assertTrue($isJson && !$isRequest, $case);

            return 'silence';
        }
        Assert::assertStringNotContainsString("\n", $reply);
        $answer = Json::decode($reply);
        foreach (array_is_list($answer) ? $answer : [$answer] as $one) {
            Assert::assertCount(1, array_intersect(array_keys($one), [
                'result',
                'error',
                'content',
                'tools',
                'elicit',
            ]), $case);
            Assert::assertNotContains($one['error']['code'] ?? null, [-32603, 500], $case);
        }
        if (!$isJson) {
            Assert::assertContains($answer['error']['code'], [-32700, 400], $case);

            return 'unreadable';
        }
        if ($isRequest) {
            Assert::assertSame($sent['id'], $answer['id'], $case);
        }

        return array_key_exists('error', $answer) ? 'error' : 'result';
    }
}
