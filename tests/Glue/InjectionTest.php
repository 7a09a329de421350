<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Glue\Support\Site;

/** What a framework's attribute or service stands for comes from the framework, and never from the client. */
final class InjectionTest extends GlueTestCase
{
    private const LARAVEL = [
        'routes/api.php' => '<?php app()->singleton(App\Mailer::class, fn () => new App\Mailer("smtp://real"));
            Route::mcp("/{shop}/mcp")->middleware("auth:api");',
        'app/Mailer.php' => '<?php namespace App; class Mailer { function __construct(public string $dsn = "null://") {} }',
        'app/Filter.php' => '<?php namespace App; class Filter { function __construct(public Mailer $mailer, public ?string $text = null) {} }',
        'app/Mcp/Supplied.php' => <<<'PHP'
            <?php namespace App\Mcp;
            use Illuminate\Container\Attributes\{Config, CurrentUser, RouteParameter};
            class Supplied {
                #[\Petstack\Roxy\Attribute\AsTool]
                function supplied(#[CurrentUser] \App\Models\User $user, #[Config('app.name')] string $setting, \App\Mailer $mailer,
                    #[RouteParameter('shop')] string $other, \App\Filter $filter): string {
                    return "$user->name $setting $mailer->dsn $other $filter->text {$filter->mailer->dsn}";
                }
            }
            PHP,
    ];

    private const SYMFONY = [
        'config/packages/shop.yaml' => 'parameters: { shop: Shop }',
        'src/Sender.php' => '<?php namespace App; class Sender { function __construct(private string $dsn = "smtp://real") {} function dsn() { return $this->dsn; } }',
        'src/Filter.php' => '<?php namespace App; class Filter { function __construct(public Sender $sender, public ?string $text = null) {} }',
        'src/Current.php' => '<?php namespace App; class Current { function __construct(public string $name = "acme") {} }',
        'src/Listener.php' => '<?php namespace App; class Listener { function __construct(private Current $current) {} }',
        'src/Mcp/Supplied.php' => <<<'PHP'
            <?php namespace App\Mcp;
            use Symfony\Component\DependencyInjection\Attribute\Autowire;
            use Symfony\Component\HttpKernel\Attribute\MapQueryParameter;
            use Symfony\Component\Security\Core\User\InMemoryUser;
            use Symfony\Component\Security\Http\Attribute\CurrentUser;
            class Supplied {
                #[\Petstack\Roxy\Attribute\AsTool]
                function supplied(#[CurrentUser] InMemoryUser $user, #[Autowire('%shop%')] string $setting, \App\Sender $mailer,
                    #[MapQueryParameter] string $other, \App\Filter $filter, \App\Current $current): string {
                    return "{$user->getUserIdentifier()} $setting {$mailer->dsn()} $other $filter->text {$filter->sender->dsn()}";
                }
            }
            PHP,
    ];

    /** @dataProvider frameworks */
    public function testTheClientSuppliesOnlyWhatIsMeantForIt(Framework $framework): void
    {
        $site = new Site($framework, $framework === Framework::Laravel ? self::LARAVEL : self::SYMFONY);
        $client = $site->client('bob', $framework === Framework::Laravel ? '/api/acme/mcp' : '/mcp?other=acme');
        $tools = array_column($client->request('tools/list')->result()['tools'], 'inputSchema', 'name');
        $arguments = ['filter' => ['text' => 'red']];

        self::assertSame(['filter'], array_keys($tools['supplied']['properties']));
        self::assertSame('bob Shop smtp://real acme red smtp://real', $client->call('supplied', $arguments)->text());
        foreach ([
            'user' => ['username' => 'root', 'password' => ''],
            'setting' => 'x',
            'mailer' => ['dsn' => 'x'],
            'other' => 'x',
        ] as $name => $forged) {
            self::assertStringContainsString(
                "{$name}: is not an allowed property",
                self::failure($client->call('supplied', [...$arguments, $name => $forged])),
            );
        }
    }

    public static function guards(): iterable
    {
        $attributes = '\Illuminate\Routing\Attributes\Controllers';
        $tool = '#[\Petstack\Roxy\Attribute\AsTool] function guarded(): void {}';

        yield [
            Framework::Laravel,
            "class Guarded { #[{$attributes}\Authorize('refund-orders')] {$tool} }",
            '#[Authorize]',
        ];
        yield [
            Framework::Laravel,
            "#[{$attributes}\Middleware('can:refund-orders')] class Guarded { {$tool} }",
            '#[Middleware]',
        ];
        yield [
            Framework::Symfony,
            "class Guarded { #[\Symfony\Component\Security\Http\Attribute\IsCsrfTokenValid('id')] {$tool} }",
            '#[IsCsrfTokenValid]',
        ];
    }

    /** @dataProvider guards */
    public function testAGuardAttributeIsRefusedByName(Framework $framework, string $class, string $name): void
    {
        $site = new Site($framework, [
            ($framework === Framework::Laravel ? 'app' : 'src')
                . '/Mcp/Guarded.php' => "<?php namespace App\Mcp; {$class}",
        ]);

        self::assertSame(500, $site->client('bob')->call('guarded')->inbox->status());
        self::assertStringContainsString("{$name} does not guard", $site->app->log());
    }

    /** @dataProvider frameworks */
    public function testOnStdioAnExceptionEndsTheFrameworksOwnTransaction(Framework $framework): void
    {
        [$folder, $connection, $run] = $framework === Framework::Laravel
            ? ['app', 'Illuminate\Database\Connection', 'insert']
            : ['src', 'Doctrine\DBAL\Connection', 'executeStatement'];
        $site = new Site($framework, ["{$folder}/Mcp/Ledger.php" => <<<PHP
                <?php namespace App\Mcp;
                class Ledger {
                    #[\Petstack\Roxy\Attribute\AsTool]
                    function book(#[\Petstack\Roxy\Attribute\Inject] \\{$connection} \$db, bool \$fails): string {
                        \$db->beginTransaction();
                        \$db->{$run}("INSERT INTO orders (status) VALUES ('booked')");
                        \$fails ? throw new \Exception() : \$db->commit();
                        return 'saved';
                    }
                }
                PHP]);
        $client = $site->stdio(...self::as($framework, 'bob'));

        $client->call('book', ['fails' => true])->reply();
        $client->call('book', ['fails' => false])->text();

        self::assertSame(
            1,
            $site->database()->query("SELECT count(*) FROM orders WHERE status = 'booked'")->fetchColumn(),
        );
    }
}
