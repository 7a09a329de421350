<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Nginx;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** The manual's configurations for nginx, with only their paths and addresses changed. */
final class DeploymentTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::pools */
    public function testItStreamsTakesALargeMessageAndChecksTheOrigin(EntryPoint $entry): void
    {
        $behind = $entry->start();
        preg_match_all(
            '/^```nginx\n(.*?)^```/ms',
            file_get_contents(dirname(__DIR__, 2) . '/docs/deployment.md'),
            $blocks,
        );
        $location = strtr($blocks[1][$entry === EntryPoint::Listen ? 1 : 0], [
            '/srv/shop/server.php' => $behind->app->script,
            '/run/php/php8.2-fpm.sock' => "{$behind->app->workspace->path}/php.sock",
            '127.0.0.1:8080' => $behind->address,
        ]);
        [$app, $address] = [new App(''), WebServer::freeAddress()];
        $client = new Client(new WebServer($app, $address, [Nginx::serve($app, $address, $location)]), Era::Stateless);

        $call = $client->call('gated', params: ['_meta' => ['progressToken' => 1]]);
        self::assertSame(1, $call->next()['params']['progress']);
        $behind->app->workspace->write('gate', '');
        self::assertSame(3_000_000, strlen($client->call('echo', ['text' => str_repeat('x', 3_000_000)])->text()));
        $fromALocalPage = ['Host' => 'shop.example', 'Origin' => 'http://localhost:3000'];
        self::assertSame(403, $client->request('tools/list', headers: $fromALocalPage)->inbox->status());
    }
}
