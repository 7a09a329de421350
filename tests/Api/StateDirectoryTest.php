<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Files;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

final class StateDirectoryTest extends ApiTestCase
{
    /** @dataProvider routes */
    public function testOrdinaryCallsNeverTouchTheDisk(Route $route): void
    {
        $client = $this->serve(static fn() => 'ok', $route, subscriptions: true);

        foreach ([['tools/list'], ...self::calls()] as $call) {
            $client->request(...$call)->result();
        }

        self::assertDirectoryDoesNotExist("{$this->scratch}/state");
    }

    public function testTheDirectoryAndItsFilesArePrivate(): void
    {
        $this->ask()->result();
        $this->server(subscriptions: true)->notifyToolsChanged();

        self::assertSame(0o700, fileperms("{$this->scratch}/state") & 0o777);
        self::assertNotEmpty(Files::under($this->scratch));
        foreach (Files::under($this->scratch) as $file) {
            self::assertSame(0, fileperms($file) & 0o077, $file);
        }
    }

    public static function unsafeDirectories(): array
    {
        return [
            'a symbolic link' => [
                static fn(string $path) => mkdir("{$path}-target", 0o700) && symlink("{$path}-target", $path),
            ],
            'a file' => [touch(...)],
            'one that others can write to' => [static fn(string $path) => mkdir($path) && chmod($path, 0o777)],
            'one of another user' => [
                static fn(string $path) => (
                    mkdir($path, 0o700)
                    && (
                        fileowner($path) === 0
                            ? chown($path, 65_534)
                            : self::markTestSkipped('Only root can give a directory away.')
                    )
                ),
            ],
        ];
    }

    /** @dataProvider unsafeDirectories */
    public function testAnUnsafeDirectoryIsRefused(\Closure $prepare): void
    {
        $prepare("{$this->scratch}/state");
        $before = Files::under($this->scratch);

        $this->ask()->internalError();

        self::assertMentions($this->log->text(), "{$this->scratch}/state");
        self::assertSame($before, Files::under($this->scratch));
    }

    private function ask(): Reply
    {
        return $this->serve(static fn() => Result::roots('context'))->callTool();
    }
}
