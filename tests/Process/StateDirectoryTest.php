<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use PHPUnit\Framework\TestCase;

/** The state directory is private, and is made only when it is needed. */
final class StateDirectoryTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::everywhere */
    public function testOrdinaryCallsMakeNone(EntryPoint $entry, Era $era): void
    {
        $server = $entry->start();
        $client = new Client($server, $era);
        $client->request('tools/list')->result();
        $client->request('resources/read', ['uri' => 'note://a'])->result();
        $client->call('echo', ['text' => 'ordinary'])->text();
        $client->call('log')->next();

        self::assertSame(['.', '..'], scandir($server->app->temporaryDirectory));
    }

    public function testTheDefaultIsMadeOnFirstNeedForItsOwnerAlone(): void
    {
        $server = EntryPoint::FastCgi->start(['subscriptions' => true]);
        (new Client($server, Era::Stateless))
            ->call('greet')
            ->result();
        $server->app->announce('tools');

        $made = glob("{$server->app->temporaryDirectory}/*");
        self::assertCount(1, $made);
        self::assertSame(0o700, fileperms($made[0]) & 0o777);
    }

    public function testAGivenOneIsUsedInstead(): void
    {
        $parent = new Workspace();
        $server = EntryPoint::Stdio->start(['stateDir' => "{$parent->path}/state"]);
        (new Client($server, Era::Stateless))
            ->call('greet')
            ->result();

        self::assertSame(0o700, fileperms("{$parent->path}/state") & 0o777);
        self::assertSame(['.', '..'], scandir($server->app->temporaryDirectory));
    }

    /** @dataProvider unsafeDirectories */
    public function testAnUnsafeOneIsRefusedAndLeftEmpty(\Closure $spoil): void
    {
        $parent = new Workspace();
        $directory = "{$parent->path}/state";
        mkdir($directory, permissions: 0o700);
        $spoil($directory);
        $server = EntryPoint::Stdio->start(['stateDir' => $directory]);
        $client = new Client($server, Era::Stateless);

        self::assertSame(-32603, $client->call('greet')->reply()['error']['code'] ?? null);
        self::assertStringContainsString($directory, $server->app->log());
        self::assertSame(['.', '..'], scandir($directory));
        self::assertSame('ordinary', $client->call('echo', ['text' => 'ordinary'])->text());
    }

    public static function unsafeDirectories(): array
    {
        return Table::of([
            'open to others' => static fn(string $path): bool => chmod($path, permissions: 0o777),
            'a symbolic link' => static fn(string $path): bool => (
                rename($path, "{$path}-target") && symlink("{$path}-target", $path)
            ),
            "another user's" => static fn(string $path): bool => posix_geteuid() === 0
                ? chown($path, user: 65_534)
                : self::markTestSkipped('Only root can give a directory away.'),
        ]);
    }
}
