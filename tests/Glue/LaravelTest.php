<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Glue\Support\Site;
use Petstack\Roxy\Tests\Process\Support\Client;

final class LaravelTest extends GlueTestCase
{
    public static function refusals(): iterable
    {
        yield ['abort', 'It has shipped.'];
        yield ['abort without a message', 'Too Many Requests.'];
        yield ['deny', 'Ask your manager.'];
        yield ['deny as not found', 'Not Found.'];
        yield ['authenticate', 'Unauthenticated.'];
        yield ['first model', 'Order was not found.'];
        yield ['sole record', 'Not Found.'];
    }

    /** @dataProvider refusals */
    public function testARefusalIsAToolError(string $how, string $text): void
    {
        self::assertSame($text, self::failure(self::ada()->call('refuse', ['how' => $how])));
    }

    public function testAServerErrorStaysHidden(): void
    {
        $reply = self::ada()->call('refuse', ['how' => 'abort with a server error'])->reply();

        self::assertSame(-32603, $reply['error']['code']);
        self::assertStringNotContainsString('fire', json_encode($reply));
    }

    public function testValidationNamesTheField(): void
    {
        self::assertSame(
            "Invalid arguments:\n- email: The email field must be a valid email address.",
            self::failure(self::ada()->call('send_receipt', ['id' => 1, 'email' => 'nobody'])),
        );
    }

    public function testAModelIsAResourceAndAMissingOneIsNotFound(): void
    {
        $read = static fn(int $id) => self::ada()->request('resources/read', ['uri' => "shop://orders/{$id}"]);

        self::assertSame('{"id":1,"user_id":1,"status":"paid"}', $read(1)->result()['contents'][0]['text']);
        self::assertSame(-32602, $read(7)->reply()['error']['code']);
    }

    public function testStdioForgetsWhatBelongsToARequestAndRunsWhatWasDeferred(): void
    {
        $site = self::site(Framework::Laravel);
        $client = $site->stdio('--user=2', '--guard=api', '--url=/api/mcp');
        foreach (['first', 'second'] as $text) {
            self::assertSame(
                [null, [], 'en', $text, 'bob'],
                self::data($client->call('litter', ['text' => $text]))['found'],
            );
            self::assertSame(1, substr_count($site->app->log(), "Deferred {$text}"));
        }
    }

    public function testGeneratedClassesAreServedWithCachedRoutesAndPublishedConfiguration(): void
    {
        $site = new Site(Framework::Laravel);
        $site->console('make:roxy-tool', 'Greetings/SayHello');
        $site->console('make:roxy-resource', 'PriceList');
        $site->console('make:roxy-prompt', 'Essay');
        $site->console('vendor:publish', '--tag=roxy-config');
        $site->optimize();
        $ada = $site->client('ada');

        self::assertFileExists("{$site->root}/config/roxy.php");
        self::assertSame(
            'Shop',
            $ada->request('server/discover')->result()['_meta']['io.modelcontextprotocol/serverInfo']['name'],
        );
        self::assertSame('Hello, Ada.', $ada->call('say_hello', ['name' => 'Ada'])->text());
        self::assertSame(
            'The contents.',
            $ada->request('resources/read', ['uri' => 'app://price-list'])->result()['contents'][0]['text'],
        );
        $prompt = $ada->request('prompts/get', ['name' => 'essay', 'arguments' => ['topic' => 'tea']])->result();
        self::assertSame('Write about tea.', $prompt['messages'][0]['content']['text']);
        self::assertSame(200, $site->route(null, '/mcp/public')->send(self::LIST)->status());
        self::assertSame(401, $site->route(null, '/mcp/unguarded')->send(self::LIST)->status());
    }

    public function testAPublicRouteStillKnowsAUser(): void
    {
        $site = new Site(Framework::Laravel, environment: ['SESSION_DRIVER' => 'file']);
        $site->write('storage/framework/sessions/.keep', '');
        $cookie = strstr(
            $site->route(null, '/login/2')->request('GET')->header('set-cookie'),
            ';',
            before_needle: true,
        );
        $whoami = static fn(
            Site $site,
            ?string $user,
            string $path,
            array $headers = [],
        ): ?string => self::data($site->client($user, $path)->request(
            'tools/call',
            ['name' => 'whoami'],
            $headers,
        ))['id'];

        self::assertSame('App\Models\User:2', $whoami($site, null, '/mcp/public', ['Cookie' => $cookie]));
        self::assertSame('App\Models\User:1', $whoami($site, 'ada', '/mcp/public-guarded'));
        self::assertNull($whoami($site, 'ada', '/mcp/public-stateless'));
        $tokensByDefault = new Site(Framework::Laravel, environment: ['AUTH_GUARD' => 'api']);
        self::assertSame('App\Models\User:1', $whoami($tokensByDefault, 'ada', '/mcp/public-stateless'));
    }

    public function testAConfigurationCachedBeforeThePackageCameCanBeCleared(): void
    {
        $site = new Site(Framework::Laravel);
        $site->console('config:cache');
        $cached = file_get_contents("{$site->root}/bootstrap/cache/config.php");
        $site->write('bootstrap/cache/config.php', str_replace("'roxy' =>", "'other' =>", $cached));
        $site->console('config:clear');

        self::assertContains('find_order', self::tools($site->client('ada')));
    }

    public function testAnApplicationWithNoMcpFolderServesNothing(): void
    {
        $site = new Site(Framework::Laravel);
        rename("{$site->root}/app/Mcp", "{$site->root}/elsewhere");

        self::assertSame([], self::tools($site->client('ada')));
    }

    public function testTheTestHelperWorksInTheApplicationsOwnTests(): void
    {
        $site = new Site(
            Framework::Laravel,
            [
                ...Framework::Laravel->examples('Testing'),
                'phpunit.php' => '<?php require __DIR__ . "/vendor/autoload.php"; $_ENV["APP_BASE_PATH"] = __DIR__; exit((new PHPUnit\TextUI\Application())->run($argv));',
            ],
            ['APP_ENV' => 'testing'],
        );
        $phpunit = $site->start('phpunit.php', '--no-configuration', "{$site->root}/tests");

        self::assertStringContainsString('OK (5 tests', $phpunit->finish());
    }

    public function testStdioFindsItsUserForAGuardThatNamesNoProvider(): void
    {
        $client = self::site(Framework::Laravel)->stdio('--user=2', '--url=/mcp/no-provider');

        self::assertSame('bob', self::data($client->call('whoami'))['user']);
    }

    public function testAControllerOfTheApplicationsOwnGetsTheServerThatItBound(): void
    {
        $site = new Site(Framework::Laravel, [
            'app/Providers/AppServiceProvider.php' => <<<'PHP'
                <?php namespace App\Providers;
                use Petstack\Roxy\Server;
                class AppServiceProvider extends \Illuminate\Support\ServiceProvider {
                    public function register(): void {
                        $this->app->singleton(Server::class, fn () => tap(new Server(), new \App\Probe\AddPing()));
                    }
                }
                PHP,
            'routes/api.php' => <<<'PHP'
                <?php
                Route::post('/mcp', fn (Illuminate\Http\Request $request, Petstack\Roxy\Server $server) => $server->handleRaw($request->getContent()));
                PHP,
        ]);

        self::assertSame('pong', $site->client(null)->call('ping')->text());
    }

    public function testTheContainersServerRefusesAnonymousCallers(): void
    {
        $site = new Site(Framework::Laravel, ['routes/api.php' => <<<'PHP'
                <?php
                Route::post('/mcp', fn (Illuminate\Http\Request $request, Petstack\Roxy\Server $server) => $server->handleRaw($request->getContent()));
                PHP]);

        self::assertSame(401, $site->client(null)->call('whoami')->reply()['error']['code']);
    }

    private static function ada(): Client
    {
        return self::site(Framework::Laravel)->client('ada');
    }
}
