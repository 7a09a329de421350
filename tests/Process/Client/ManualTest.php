<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Client;

use Petstack\Roxy\Tests\Process\Client\Support\ClientTestCase;
use Petstack\Roxy\Tests\Process\Client\Support\Roxy;
use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Process\Support\WebServer;

/** Runs the examples of docs/client.md and docs/command.md, with local servers in place of the URLs. */
final class ManualTest extends ClientTestCase
{
    private const PREAMBLE = <<<'PHP'
        <?php
        use Petstack\Roxy\Client;
        use Petstack\Roxy\Client\{OAuthFlow, TokenStore};
        use Petstack\Roxy\Exception\{AuthorizationException, TimeoutException};
        set_error_handler(fn ($level, $message) => throw new ErrorException($message));

        PHP;

    public static function examples(): iterable
    {
        foreach (['client', 'command'] as $page) {
            $text = file_get_contents(dirname(__DIR__, levels: 3) . "/docs/{$page}.md");
            preg_match_all('/^```(php|sh).*\n((?s).*?)^```$/m', $text, $blocks, PREG_SET_ORDER);
            foreach ($blocks as $number => [, $language, $code]) {
                yield "{$page}.md, block {$number}" => [$language, $code];
            }
        }
    }

    /** @dataProvider examples */
    public function testTheExampleRuns(string $language, string $code): void
    {
        $this->install();
        $this->webServers[] = WebServer::listen(new App(self::fixture('shop')), [
            'workers' => 1,
            'drainTimeout' => 0.2,
        ]);
        $origin = $this->web();
        file_put_contents(
            "{$this->scratch}/example",
            ($language === 'php' ? self::PREAMBLE : '')
                . strtr($code, [
                    'https://shop.example/mcp' => $this->webServers[0]->url(),
                    'https://orders.example/mcp' => "{$origin}/protected",
                    'https://login.example' => $origin,
                ]),
        );

        $run = Roxy::spawn(
            ['sh', '-c', $language === 'php' ? 'php example' : 'sh -e example'],
            [
                'PATH' => "{$this->scratch}:" . getenv('PATH'),
                'TMPDIR' => $this->scratch,
                'SHOP_TOKEN' => 'any',
                'BILLING_SECRET' => 'the secret',
            ],
            directory: $this->scratch,
        );

        self::assertSame(0, $run->exitCode, $run->output . $run->errors);
    }

    /** A project with a server, the command, and a `php` that has the extension. */
    private function install(): void
    {
        mkdir("{$this->scratch}/vendor/bin", recursive: true);
        symlink(Roxy::path(), "{$this->scratch}/vendor/bin/roxy");
        symlink(self::fixture('shop'), "{$this->scratch}/server.php");
        $php = implode(' ', array_map(escapeshellarg(...), Php::command([])));
        file_put_contents("{$this->scratch}/php", "#!/bin/sh\nexec {$php} \"\$@\"\n");
        chmod("{$this->scratch}/php", permissions: 0o700);
    }
}
