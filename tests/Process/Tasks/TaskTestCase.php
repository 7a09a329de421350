<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Tasks;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\FastCgi;
use Petstack\Roxy\Tests\Process\Support\Listener;
use Petstack\Roxy\Tests\Process\Support\Runs;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

abstract class TaskTestCase extends TestCase
{
    public static function runners(): array
    {
        return Table::of([
            EntryPoint::Stdio,
            EntryPoint::Listen,
            ...(FastCgi::fpm() === null ? [] : [EntryPoint::FastCgi]),
        ]);
    }

    protected static function serve(EntryPoint $entry, App $app): StdioServer|WebServer
    {
        return match ($entry) {
            EntryPoint::Stdio => new StdioServer($app),
            EntryPoint::Listen => WebServer::listen($app, Listener::ARGUMENTS),
            default => WebServer::fastCgi($app),
        };
    }

    /** Returns once the task is running, with its tool's name for a label. */
    protected static function hold(App $app, Tasks $tasks, string $tool): string
    {
        $id = $tasks->start($tool, ['label' => $tool]);
        Wait::until("{$tool} runs", static fn(): bool => array_key_exists($tool, Runs::of($app)));

        return $id;
    }
}
