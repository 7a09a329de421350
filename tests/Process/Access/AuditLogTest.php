<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Bearer;
use Petstack\Roxy\Tests\Process\Access\Support\Door;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Table;
use PHPUnit\Framework\TestCase;

final class AuditLogTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Access\Support\Door::pools */
    public function testTheAuditTrailReachesTheErrorLogWithNoToken(Door $door): void
    {
        $server = $door->start(['tokens' => ['the-token-of-the-owner' => 'owner'], 'audit' => true]);

        (new Bearer($server, 'the-token-of-the-owner'))
            ->client()
            ->call('diary', ['day' => 'monday'])
            ->reply();
        (new Bearer($server, 'the-token-of-nobody'))
            ->client()
            ->call('diary')
            ->reply();

        $server->app->awaitLog('unauthenticated');
        self::assertMatchesRegularExpression('/^(?=.*diary)(?=.*owner)(?=.*monday).*denied/m', $server->app->log());
        self::assertStringNotContainsString('the-token', $server->app->log());
    }

    public static function survivors(): array
    {
        return Table::of([Door::Stdio, ...Door::POOLS]);
    }

    /** @dataProvider survivors */
    public function testACallThatEndsItsProcessIsRecorded(Door $door): void
    {
        $server = $door->start(['audit' => true]);
        $client = new Client($server, Era::Stateless);

        $client->call('exit')->reply();
        $client->call('who_am_i')->result();

        $server->app->awaitLog('who_am_i');
        self::assertMatchesRegularExpression('/exit by anonymous: failed/', $server->app->log());
    }
}
