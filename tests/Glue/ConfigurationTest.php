<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Glue\Support\Site;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Support\Access\Issuer;

final class ConfigurationTest extends GlueTestCase
{
    /** @dataProvider frameworks */
    public function testARouteWithNoAuthenticationServesOnlyLocallyOrIfPublic(Framework $framework): void
    {
        $isLaravel = $framework === Framework::Laravel;
        $files = $isLaravel
            ? []
            : [
                'config/packages/security.yaml' => 'security: { firewalls: { none: { security: false } } }',
                ...$framework->config([
                    'default' => ['path' => '/mcp/unguarded', 'classes' => ['App']],
                    'open' => ['path' => '/mcp/public', 'classes' => ['App'], 'public' => true],
                ]),
            ];
        foreach (['staging' => 401, $isLaravel ? 'local' : 'dev' => 200] as $environment => $status) {
            // Debugging alone must not open it.
            $site = new Site($framework, $files, ['APP_ENV' => $environment, 'APP_DEBUG' => 'true']);

            self::assertSame($status, $site->route(null, '/mcp/unguarded')->send(self::LIST)->status());
            $public = $site->client(null, '/mcp/public');
            self::assertSame(['user' => null, 'id' => null, 'scopes' => null], self::data($public->call('whoami')));
            self::assertNotContains('refund', self::tools($public));
            self::assertStringContainsString('on fire', json_encode($public->call('crash')->reply()));
        }
    }

    /** @dataProvider frameworks */
    public function testSeveralServersHaveTheirOwnToolsAndOptions(Framework $framework): void
    {
        $site = new Site($framework, $framework->examples('Several servers'));
        [$default, $staff] = [$site->client('ada'), $site->client('ada', "{$framework->path()}/staff")];

        self::assertSame([], array_diff(self::tools($default), ['find_order', 'send_receipt']));
        self::assertSame(['refund'], self::tools($staff));
        $discovered = $staff->request('server/discover')->result();
        self::assertSame('Refund an order only when asked to.', $discovered['instructions']);
        self::assertSame('staff', $discovered['_meta']['io.modelcontextprotocol/serverInfo']['name']);
        $staff->call('refund', ['id' => 1])->text();
        $staff->call('refund', ['id' => 1])->text();
        self::assertSame(429, $staff->call('refund', ['id' => 1])->reply()['error']['code']);
        self::assertSame('paid', self::data($default->call('find_order', ['id' => 1]))['status']);
        self::assertSame(
            ['refund'],
            self::tools($site->stdio('staff', '--user=' . ($framework === Framework::Laravel ? 1 : 'ada'))),
        );
    }

    /** @dataProvider frameworks */
    public function testOneOfSeveralServersDoesNotDefaultToEveryTool(Framework $framework): void
    {
        $site = new Site($framework, $framework->config([
            'default' => [],
            'staff' => ['configure' => 'App\Probe\AddPing'],
        ]));

        self::assertFails('several servers', static fn() => $site->console('roxy:stdio'));
    }

    /** @dataProvider frameworks */
    public function testTheApplicationsOwnClassesAreCalled(Framework $framework): void
    {
        $site = new Site($framework, $framework->config(['default' => [
            'configure' => 'App\Probe\AddPing',
            'principal' => $framework === Framework::Laravel
                ? 'App\Auth\PrincipalOfUser'
                : 'App\Security\PrincipalOfUser',
            'events' => true,
            'title' => null,
        ]]));
        $ada = $site->client('ada');

        self::assertSame('pong', $ada->call('ping')->text());
        self::assertSame(
            ['user' => 'ada', 'id' => 'user:1', 'scopes' => ['orders:refund']],
            self::data($ada->call('whoami')),
        );
        self::assertStringContainsString('Finished ping: ok', $site->app->log());
    }

    /** @dataProvider frameworks */
    public function testAChangeAnnouncedByTheContainersServerReachesAListener(Framework $framework): void
    {
        $site = new Site($framework, $framework->config(['default' => ['subscriptions' => true]]));
        $stream = $site->client('ada')->request('subscriptions/listen', ['notifications' => [
            'toolsListChanged' => true,
        ]]);
        $stream->next();
        $site->client('bob')->call('announce')->text();

        self::assertSame('notifications/tools/list_changed', $stream->next()['method']);
    }

    /** @dataProvider frameworks */
    public function testASealOpensOnAnyHostWithTheApplicationsKey(Framework $framework): void
    {
        $asked = self::site($framework)->client('ada')->call('confirm')->result();
        $answer = static fn(Site $site, string $user) => $site->client($user)->call('confirm', params: [
            'requestState' => $asked['requestState'],
            'inputResponses' => array_map(static fn(): array => [
                'action' => 'accept',
                'content' => ['word' => 'yes'],
            ], $asked['inputRequests']),
        ]);
        $sameKey = new Site($framework);
        $otherKey = new Site($framework, environment: ['APP_KEY' => str_repeat('k', 32)]);

        self::assertSame('ada said yes.', $answer($sameKey, 'ada')->text());
        self::assertSame(-32602, $answer($sameKey, 'bob')->reply()['error']['code']);
        self::assertSame(-32602, $answer($otherKey, 'ada')->reply()['error']['code']);
    }

    /** @dataProvider frameworks */
    public function testAnEmptyApplicationKeyIsNotUsedAsTheSecret(Framework $framework): void
    {
        $site = new Site($framework, environment: ['APP_KEY' => '']);
        $site->stdio(...self::as($framework, null))->call('confirm')->result();

        self::assertCount(1, glob("{$site->root}/{storage/app/roxy,var/roxy/prod}/default/key-*", GLOB_BRACE));
    }

    /** @dataProvider frameworks */
    public function testAnOAuthTokenLogsItsUserIn(Framework $framework): void
    {
        $issuer = new Issuer();
        $resource = "https://shop.example{$framework->path()}";
        $site = new Site(
            $framework,
            [
                ...$framework->examples('OAuth'),
                ...(
                    $framework === Framework::Laravel
                        ? ['routes/api.php' => '<?php Illuminate\Support\Facades\Route::mcp("/mcp");']
                        : ['config/packages/security.yaml' => 'security: { firewalls: { main: { lazy: true } } }']
                ),
            ],
            ['MCP_ISSUER' => $issuer->url],
        );
        $client = static fn(string $subject): Client => new Client(
            $site->route($issuer->token(['sub' => $subject, 'aud' => $resource])),
            Era::Stateless,
        );

        $metadataPath = "/.well-known/oauth-protected-resource{$framework->path()}";
        self::assertStringContainsString(
            $metadataPath,
            $site->route(null)->send(self::LIST)->header('www-authenticate'),
        );
        self::assertSame($resource, $site->route(null, $metadataPath)->request('GET')->next()['resource']);
        $call = $client('ada')->call('refund', ['id' => 1]);
        self::assertSame('ada has refunded order 1.', $call->text());
        self::assertNull($call->inbox->header('set-cookie'));
        self::assertNotContains('refund', self::tools($client('bob')));
        self::assertStringContainsString('Sign up first.', json_encode($client('eve')->call('whoami')->reply()));
    }
}
