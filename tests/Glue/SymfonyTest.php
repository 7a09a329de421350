<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Glue\Support\Site;
use Petstack\Roxy\Tests\Process\Support\Client;

final class SymfonyTest extends GlueTestCase
{
    public static function refusals(): iterable
    {
        yield ['conflict', 'Conflict.'];
        yield ['authenticate', 'Unauthorized.'];
        yield ['validate', "Invalid arguments:\n- [sku]: This value should not be blank."];
    }

    /** @dataProvider refusals */
    public function testARefusalIsAToolError(string $how, string $text): void
    {
        self::assertSame($text, self::failure(self::client('ada')->call('refuse', ['how' => $how])));
    }

    public function testAServerErrorStaysHidden(): void
    {
        self::assertSame(
            -32603,
            self::client('ada')->call('refuse', ['how' => 'server error'])->reply()['error']['code'],
        );
    }

    public function testRolesAreScopes(): void
    {
        self::assertSame('Plenty.', self::client('ada')->call('stock')->text());
        self::assertSame(403, self::client('bob')->call('stock')->reply()['error']['code']);
    }

    public function testParametersAreInjectedInAStreamToo(): void
    {
        self::assertSame(['path' => '/mcp', 'user' => 'bob', 'missing' => null], self::data(self::client('bob')
            ->call('injected', params: ['_meta' => ['progressToken' => 1]])));
    }

    public function testAServiceIsBuiltOnlyWhenItIsCalled(): void
    {
        self::assertSame(
            ['unbuildable'],
            array_column(self::client('ada')->request('prompts/list')->result()['prompts'], 'name'),
        );
        self::assertSame(
            -32603,
            self::client('ada')->request('prompts/get', ['name' => 'unbuildable'])->reply()['error']['code'],
        );
    }

    public function testTheConsoleCanCheckAndDescribeTheBundle(): void
    {
        $site = self::site(Framework::Symfony);

        self::assertStringContainsString('[OK]', $site->console('lint:container'));
        self::assertStringContainsString('allowed_origins', $site->console('config:dump-reference', 'roxy'));
    }

    public static function mistakes(): iterable
    {
        $tool = static fn(string $onClass, string $onMethod, string $parameters = ''): array => [
            'src/Mcp/Faulty.php' => <<<PHP
                <?php namespace App\Mcp;
                use Petstack\Roxy\Attribute\AsTool; use Symfony\Component\Security\Http\Attribute\IsGranted;
                {$onClass} class Faulty { {$onMethod} public function __invoke({$parameters}): void {} }
                PHP,
        ];
        $options = static fn(array $options): array => Framework::Symfony->config(['default' => $options]);

        yield 'IsGranted on a method' => [
            $tool('#[AsTool]', '#[IsGranted("ROLE_ADMIN")]'),
            'does not guard App\Mcp\Faulty::__invoke()',
        ];
        yield 'IsGranted on a class' => [
            $tool('#[IsGranted("ROLE_ADMIN")]', '#[AsTool]'),
            'does not guard App\Mcp\Faulty::__invoke()',
        ];
        yield 'a missing service' => [$tool('', '#[AsTool]', '\Countable $things'), 'non-existent service "Countable"'];
        yield 'part of a name' => [$options(['classes' => ['App\Mcp\Order']]), 'classes names App\Mcp\Order, but'];
        yield 'an unknown option' => [$options(['instruction' => 'Hello']), 'Unrecognized option "instruction"'];
    }

    /** @dataProvider mistakes */
    public function testAMistakeStopsTheContainerFromCompiling(array $files, string $message): void
    {
        $site = new Site(Framework::Symfony, $files);

        self::assertFails($message, static fn() => $site->console('cache:warmup'));
    }

    public function testItWorksWithoutSecurityMessengerOrASecret(): void
    {
        $site = new Site(Framework::Symfony, [
            'config/bundles.php' => '<?php return [Symfony\Bundle\FrameworkBundle\FrameworkBundle::class => ["all" => true], Petstack\Roxy\Symfony\RoxyBundle::class => ["all" => true]];',
            'config/packages/framework.yaml' => 'framework: { messenger: false }',
            'config/packages/security.yaml' => '',
            'config/packages/users.yaml' => '',
            'config/services.yaml' => 'services: { App\Probe\AddPing: ~ }',
            ...Framework::Symfony->config(['default' => ['configure' => 'App\Probe\AddPing']]),
        ]);

        self::assertSame(401, $site->route(null)->send(self::LIST)->status());
        self::assertSame('pong', $site->stdio()->call('ping')->text());
        self::assertFails('need SecurityBundle', static fn() => $site->console('roxy:stdio', '--user=ada'));
    }

    public function testAControllerGetsTheServerThatTheApplicationDefinesOrANamedOne(): void
    {
        $site = new Site(Framework::Symfony, [
            ...Framework::Symfony->examples('Several servers'),
            'config/services_prod.yaml' => 'services: { Petstack\Roxy\Server: { configurator: "@App\\\\Probe\\\\AddPing" } }',
            'config/routes/own.yaml' => 'own: { path: "/own/{which}", controller: App\OwnController }',
            'src/OwnController.php' => <<<'PHP'
                <?php namespace App;
                use Petstack\Roxy\Server; use Symfony\Component\HttpFoundation\{Request, Response};
                #[\Symfony\Component\HttpKernel\Attribute\AsController] class OwnController {
                    public function __construct(private Server $server, private Server $staffServer) {}
                    public function __invoke(Request $request, string $which): Response {
                        return new Response($this->$which->handleRaw($request->getContent()));
                    }
                }
                PHP,
        ]);

        self::assertSame('pong', $site->client(null, '/own/server')->call('ping')->text());
        self::assertSame(401, $site->client(null, '/own/staffServer')->call('refund')->reply()['error']['code']);
    }

    private static function client(string $user): Client
    {
        return self::site(Framework::Symfony)->client($user);
    }

    public function testTheManualsTestPasses(): void
    {
        $site = new Site(Framework::Symfony, [
            ...Framework::Symfony->examples('Testing'),
            'phpunit.php' => '<?php require __DIR__ . "/vendor/autoload.php"; $_ENV += ["KERNEL_CLASS" => "App\Kernel", "APP_ENV" => "test", "APP_KEY" => "key"]; exit((new PHPUnit\TextUI\Application())->run($argv));',
        ]);

        self::assertStringContainsString(
            'OK (1 test',
            $site->start('phpunit.php', '--no-configuration', "{$site->root}/tests")->finish(),
        );
    }
}
