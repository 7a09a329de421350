<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Hosts;

use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\RedisServer;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use PHPUnit\Framework\TestCase;

/** The forms that `store` takes. */
final class AddressTest extends TestCase
{
    private const PASSWORD = 'p@ss/w0rd';

    public function testAPasswordAUserADatabaseAndASocket(): void
    {
        $sockets = new Workspace();
        $user = ['--user', 'mcp', 'on', '>' . self::PASSWORD, '~roxy:*', '+@all', '-@dangerous'];
        $redis = new RedisServer([
            '--port',
            '{port}',
            '--unixsocket',
            "{$sockets->path}/s",
            '--requirepass',
            self::PASSWORD,
            ...$user,
        ]);
        $password = rawurlencode(self::PASSWORD);

        foreach ([
            "redis://:{$password}@127.0.0.1:{$redis->port}",
            "valkey://mcp:{$password}@localhost:{$redis->port}/3",
            "unix://{$sockets->path}/s?pass={$password}&db=4",
        ] as $url) {
            self::assertStringContainsString('granted', self::useStore($url), $url);
        }
        $refusal = self::useStore("redis://:wrong-{$password}@127.0.0.1:{$redis->port}");
        self::assertStringContainsString('store is unavailable', $refusal);
        self::assertStringContainsString('WRONGPASS', $refusal);
        self::assertStringNotContainsString('w0rd', $refusal);
    }

    public function testTlsNeedsACertificateThatIsTrusted(): void
    {
        $keys = new Workspace();
        [$key, $certificate] = ["{$keys->path}/key", "{$keys->path}/certificate"];
        exec(
            'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'
            . " -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE -keyout {$key} -out {$certificate} 2>&1",
        );
        $tls = [
            '--tls-port',
            '{port}',
            '--tls-auth-clients',
            'no',
            '--tls-cert-file',
            $certificate,
            '--tls-key-file',
            $key,
        ];
        $redis = new RedisServer(['--port', '0', ...$tls]);
        self::assertStringContainsString(
            'invalid peer certificate',
            self::useStore("rediss://localhost:{$redis->port}"),
        );

        $usual = getenv('SSL_CERT_FILE');
        putenv("SSL_CERT_FILE={$certificate}");
        try {
            self::assertStringContainsString('granted', self::useStore("rediss://localhost:{$redis->port}"));
            self::assertStringContainsString(
                'invalid peer certificate',
                self::useStore("rediss://127.0.0.1:{$redis->port}"),
            );
        } finally {
            putenv($usual === false ? 'SSL_CERT_FILE' : "SSL_CERT_FILE={$usual}");
        }
    }

    /**
     * @testWith [""]
     *           ["localhost:6379"]
     *           ["mysql://:w0rd@localhost"]
     *           ["redis://:w0rd@localhost/first"]
     */
    public function testWhatIsNoAddressIsRefusedAtOnceAndNotQuoted(string $url): void
    {
        $this->expectException(\InvalidArgumentException::class);
        $this->expectExceptionMessageMatches('~^store must be a URL such as redis://(?!.*w0rd)~');

        new Server(store: $url);
    }

    /** The reply to a call that needs the store, and the log. */
    private static function useStore(string $url): string
    {
        $app = App::fixture('tasks', ['store' => $url]);

        return (
            Json::encode(
                (new Client(new StdioServer($app), Era::Stateless))
                    ->call('scarce')
                    ->reply(),
            ) . $app->log()
        );
    }
}
