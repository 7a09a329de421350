<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** Compiled schemas are cached per process, while opcache reuses the addresses of literals. */
final class OpcacheTest extends TestCase
{
    public function testAChangedSchemaAppliesAfterAReset(): void
    {
        $app = App::fixture('redeployed', ini: [
            'opcache.enable' => '1',
            'opcache.file_update_protection' => '0',
            'opcache.validate_timestamps' => '0',
        ]);
        $client = new Client(WebServer::fastCgi($app), Era::Stateless);

        foreach ([1, 2, 3] as $version) {
            // Every version has the same size, so it lands where the last one was.
            $app->workspace->write(
                'schema.php',
                "<?php return ['type' => 'object', 'properties' => ['version' => ['const' => {$version}]]];",
            );
            self::assertSame('reset', $client->call('reset')->text());

            for ($call = 0; $call < (WebServer::WORKERS * 2); $call++) {
                self::assertSame('valid', $client->call('check', ['version' => $version])->text());
                self::assertTrue($client->call('check', ['version' => $version - 1])->result()['isError']);
                self::assertSame(
                    $version,
                    $client
                        ->request('tools/list')
                        ->result()['tools'][0]['inputSchema']['properties']['version']['const'],
                );
            }
        }
    }
}
