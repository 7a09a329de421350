<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\ConnectionException;
use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\Roxy;
use Petstack\Roxy\Tests\Process\Support\Child;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;

final class TlsTest extends ClientTestCase
{
    public function testAServerMustHaveATrustedCertificateForItsName(): void
    {
        $port = explode(':', WebServer::freeAddress())[1];
        $proxy = $this->startProxy($port, $this->web());
        $trusted = ['SSL_CERT_FILE' => "{$this->scratch}/cert.pem"];

        self::assertSame(
            "safe\n",
            Roxy::run(['call', "https://localhost:{$port}/mcp", 'echo', 'text=safe'], $trusted)->output,
        );
        self::assertMentions(Roxy::run(['list', "https://127.0.0.1:{$port}/mcp"], $trusted)->errors, 'certificate');
        self::assertThrows(
            ConnectionException::class,
            (new Client("https://localhost:{$port}/mcp"))->info(...),
            'certificate',
        );
        $proxy->stop();
    }

    private function startProxy(string $port, string $origin): Child
    {
        $request =
            'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 1'
            . ' -subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE';
        Roxy::spawn(explode(' ', $request), directory: $this->scratch);
        file_put_contents("{$this->scratch}/nginx.conf", <<<CONF
            daemon off; master_process off; pid nginx.pid; events {}
            http {
                access_log off;
                client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
                server {
                    listen 127.0.0.1:{$port} ssl;
                    ssl_certificate cert.pem;
                    ssl_certificate_key key.pem;
                    location / { proxy_pass {$origin}; }
                }
            }
            CONF);
        $proxy = $this->app->spawn(['/usr/sbin/nginx', '-e', 'stderr', '-p', $this->scratch, '-c', 'nginx.conf']);
        Wait::until('nginx starts', fn(): bool => is_file("{$this->scratch}/nginx.pid"));

        return $proxy;
    }
}
