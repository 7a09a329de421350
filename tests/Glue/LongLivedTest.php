<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Glue\Support\Site;
use Petstack\Roxy\Tests\Process\Support\Child;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;

/** Nothing of one call is left for the next, in a process that serves many. */
final class LongLivedTest extends GlueTestCase
{
    /** @dataProvider frameworks */
    public function testAnHttpWorkerKeepsNoUserOrService(Framework $framework): void
    {
        $worker = self::site($framework)->start('worker.php');
        foreach (['ada', 'bob', 'ada'] as $user) {
            [, [$body]] = self::post($worker, $framework, $user, ['name' => 'mark']);

            self::assertSame(
                ['user' => $user, 'marks' => [1, 1, 1], 'process' => $worker->pid],
                Json::decode(Json::decode($body)['result']['content'][0]['text']),
            );
            self::assertSame(401, self::post($worker, $framework, null, ['name' => 'mark'])[0]);
        }
    }

    /** @dataProvider frameworks */
    public function testAnHttpWorkerGetsTheEventsWithTheResult(Framework $framework): void
    {
        $worker = self::site($framework)->start('worker.php');
        [, $pieces] = self::post($worker, $framework, 'bob', ['name' => 'report', '_meta' => ['progressToken' => 1]]);
        $events = array_values(preg_grep('/^data:/', explode("\n", implode('', $pieces))));

        self::assertCount(2, $events);
        self::assertStringContainsString('notifications/progress', $events[0]);
        self::assertStringContainsString('Reported to bob.', $events[1]);
    }

    /** @dataProvider frameworks */
    public function testStdioKeepsNoHandlerServiceOrUserObject(Framework $framework): void
    {
        $client = self::site($framework)->stdio(...self::as($framework, 'bob'));
        $first = self::data($client->call('mark'));

        self::assertSame(['bob', [1, 1, 1]], [$first['user'], $first['marks']]);
        self::assertSame($first, self::data($client->call('mark')));
    }

    /** @dataProvider frameworks */
    public function testStdioDoesNotGrowWithItsRebuiltRequests(Framework $framework): void
    {
        $folder = $framework === Framework::Laravel ? 'app' : 'src';
        $site = new Site($framework, [
            "{$folder}/Mcp/Memory.php" => '<?php namespace App\Mcp; class Memory { #[\Petstack\Roxy\Attribute\AsTool]
                function used(): string { gc_collect_cycles(); return (string) memory_get_usage(); } }',
        ]);
        $client = $site->stdio(...self::as($framework, 'bob'));
        $used = array_map(static fn(): int => (int) $client->call('used')->text(), range(1, 150));

        self::assertLessThan(10_000, $used[149] - $used[49]);
    }

    /** @dataProvider frameworks */
    public function testStdioFollowsChangesToItsUser(Framework $framework): void
    {
        $site = new Site($framework);
        $client = $site->stdio(...self::as($framework, 'ada'));
        self::assertContains('refund', self::tools($client));

        $site->sql(
            $framework === Framework::Laravel ? 'UPDATE users SET is_admin = 0' : "UPDATE users SET role = 'ROLE_USER'",
        );
        self::assertSame([], array_intersect(['refund', 'stock'], self::tools($client)));

        $site->sql('DELETE FROM users');
        self::assertStringContainsString('The user cannot be found', json_encode($client->call('whoami')->reply()));
        self::assertFails('The user cannot be found', static fn() => $site->console('roxy:stdio', ...self::as(
            $framework,
            'ada',
        )));
    }

    /** @dataProvider frameworks */
    public function testStdioIsAnonymousWithoutAUser(Framework $framework): void
    {
        $client = self::site($framework)->stdio(...self::as($framework, null));

        self::assertSame(['user' => null, 'id' => null, 'scopes' => null], self::data($client->call('whoami')));
        self::assertNotContains('refund', self::tools($client));
    }

    /** @dataProvider frameworks */
    public function testStdioEndsWithItsInputAndNamesAnUnknownServer(Framework $framework): void
    {
        $site = self::site($framework);

        self::assertSame('', $site->console('roxy:stdio', ...self::as($framework, null)));
        self::assertFails('has no server "other"', static fn() => $site->console('roxy:stdio', 'other'));
    }

    /** @return array{int, list<string>} */
    private static function post(Child $worker, Framework $framework, ?string $user, array $params): array
    {
        $body = Json::encode(Era::Handshake->request(1, 'tools/call', $params));
        $worker->write(Json::encode([$framework->path(), $user === null ? null : "{$user}-token", $body]) . "\n");

        return json_decode($worker->readLine(), associative: true, flags: JSON_THROW_ON_ERROR);
    }
}
