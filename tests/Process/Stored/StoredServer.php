<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Stored;

use Petstack\Roxy\Tests\Process\Support\Child;
use Petstack\Roxy\Tests\Process\Support\Endpoint;
use Petstack\Roxy\Tests\Process\Support\Inbox;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Process\Support\Workspace;

/** The fixture server on a given store, with a clock that starts at a fixed moment, so that nothing stored expires. */
final class StoredServer implements Endpoint, Inbox
{
    private readonly Child $process;

    private readonly Workspace $logs;

    public function __construct(string $stateDirectory, string ...$redisUrl)
    {
        $command = Php::command([], __DIR__ . '/fixtures/server.php', $stateDirectory, ...$redisUrl);
        $this->logs = new Workspace();
        // PHP binds an extension past any preloaded library, unless the extension is preloaded too.
        $this->process = new Child($command, "{$this->logs->path}/stderr", self::clock(Php::extension()));
    }

    /** @return array<string, string> The environment that sets a program's clock. */
    public static function clock(string $alsoPreloaded = ''): array
    {
        return [
            'LD_PRELOAD' => glob('/usr/lib/*/faketime/libfaketime.so.1')[0] . " {$alsoPreloaded}",
            'FAKETIME' => '@2027-01-01 12:00:00',
            'FAKETIME_DONT_FAKE_MONOTONIC' => '1',
            'TZ' => 'UTC',
        ];
    }

    public function runTask(string $id): bool
    {
        return $this->send($id)->next()['ran'];
    }

    public function send(string $json, array $headers = []): Inbox
    {
        $this->deliver($json);

        return $this;
    }

    public function deliver(string $json, array $headers = []): void
    {
        $this->process->write("{$json}\n");
    }

    public function next(): ?array
    {
        return Json::decode($this->process->readLine());
    }
}
