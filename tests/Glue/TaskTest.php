<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Glue\Support\Site;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\RedisServer;
use Petstack\Roxy\Tests\Process\Support\Tasks;

/** Tasks on a Laravel queue and on Messenger, with the frameworks' own workers. */
final class TaskTest extends GlueTestCase
{
    /** @dataProvider frameworks */
    public function testOneWorkerRunsEachTaskAsItsOwnCaller(Framework $framework): void
    {
        $site = new Site($framework, self::withPublicRoute($framework));
        [$ada, $bob] = [new Tasks($site->route('ada-token')), new Tasks($site->route('bob-token'))];
        $nobody = new Tasks($site->route(null, $framework === Framework::Laravel ? '/mcp/public' : '/mcp'));
        $ids = [$ada->start('mark'), $bob->start('mark'), $nobody->start('whoami'), $ada->start('crash')];
        self::assertSame('working', $ada->send('get', $ids[0])['status']);
        self::assertArrayHasKey('error', $bob->client->request('tasks/get', ['taskId' => $ids[0]])->reply());

        $worker = $site->work(jobs: 4);

        self::assertSame(
            ['user' => 'ada', 'marks' => [1, 1, 1], 'process' => $worker],
            Json::decode($ada->text($ids[0])),
        );
        self::assertSame(
            ['user' => 'bob', 'marks' => [1, 1, 1], 'process' => $worker],
            Json::decode($bob->text($ids[1])),
        );
        self::assertNull(Json::decode($nobody->text($ids[2]))['user']);
        self::assertSame('failed', $ada->await($ids[3])['status']);
        self::assertSame(0, $site->database()->query('SELECT count(*) FROM jobs')->fetchColumn());
    }

    /** @dataProvider frameworks */
    public function testATaskThatAsksIsQueuedAgainWithTheAnswer(Framework $framework): void
    {
        $site = new Site($framework, $framework->examples('Tasks'));
        $ada = new Tasks($site->route('ada-token'));
        $id = $ada->start('confirm');
        $site->work();
        $answer = static fn(): array => ['action' => 'accept', 'content' => ['word' => 'yes']];
        $ada->send('update', $id, ['inputResponses' => array_map($answer, $ada->await($id)['inputRequests'])]);
        $site->work();

        self::assertSame('ada said yes.', $ada->text($id));
    }

    /** @dataProvider frameworks */
    public function testATaskDoesNotRunForAUserWhoHasGone(Framework $framework): void
    {
        $site = new Site($framework, $framework->examples('Tasks'));
        $ada = new Tasks($site->route('ada-token'));
        $id = $ada->start('whoami');
        [$leave, $return] = $framework === Framework::Laravel
            ? ['UPDATE users SET id = id + 10', 'UPDATE users SET id = id - 10']
            : ['UPDATE users SET is_enabled = 0', 'UPDATE users SET is_enabled = 1'];
        $site->sql($leave);
        $site->work();
        $site->sql($return);

        self::assertSame(401, $ada->await($id)['error']['code']);
    }

    /** @dataProvider frameworks */
    public function testAWorkerOnAnotherHostFindsTheTaskInRedis(Framework $framework): void
    {
        $redis = new RedisServer();
        $host = static fn(): Site => new Site($framework, $framework->examples('Tasks'), [
            'ROXY_STORE' => $redis->url(),
        ]);
        [$web, $worker] = [$host(), $host()];
        $bob = new Tasks($web->route('bob-token'));
        $id = $bob->start('whoami');
        symlink("{$web->root}/database/database.sqlite", "{$worker->root}/shared");
        rename("{$worker->root}/shared", "{$worker->root}/database/database.sqlite");
        $worker->work();

        self::assertSame('bob', Json::decode($bob->text($id))['user']);
    }

    /** @dataProvider frameworks */
    public function testWithoutAQueueATaskRunsAsItsCallerOverHttpAndOnStdio(Framework $framework): void
    {
        $site = self::site($framework);
        $onStdio = new Tasks($site->stdioServer(...self::as($framework, 'bob')));
        self::assertSame('bob', Json::decode($onStdio->text($onStdio->start('whoami')))['user']);

        // PHP-FPM runs it after the response, and php-cgi, which cannot, within the call.
        $overHttp = new Tasks($site->route('bob-token'));
        $result = $overHttp->client->call('whoami')->result();
        $result = $result['resultType'] === 'task' ? $overHttp->await($result['taskId'])['result'] : $result;
        self::assertSame('bob', $result['structuredContent']['user']);
    }

    /** @dataProvider frameworks */
    public function testASynchronousQueueRunsATaskAtOnce(Framework $framework): void
    {
        $files = $framework === Framework::Laravel
            ? $framework->config(['default' => ['task_queue' => true]])
            : [
                ...$framework->config(['default' => ['task_transport' => 'now']]),
                'config/packages/now.yaml' => 'framework: { messenger: { transports: { now: "sync://" } } }',
            ];
        $site = new Site($framework, $files, ['QUEUE_CONNECTION' => 'sync']);
        $bob = new Tasks($site->route('bob-token'));

        self::assertSame('bob', Json::decode($bob->text($bob->start('whoami')))['user']);
    }

    public function testTheUserOfALaravelGuardWithNoProviderIsLoadedByItsModel(): void
    {
        $site = new Site(Framework::Laravel, Framework::Laravel->examples('Tasks'));
        $bob = new Tasks($site->route('bob-token', '/mcp/no-provider'));
        $id = $bob->start('whoami');
        $site->work();

        self::assertSame('bob', Json::decode($bob->text($id))['user']);
    }

    public function testATaskDoesNotRunAsSomeoneElseWhoHasItsCallersKey(): void
    {
        $site = new Site(Framework::Laravel, [
            ...Framework::Laravel->config([
                'default' => ['task_queue' => ['queue' => 'mcp'], 'principal' => 'App\ByName'],
            ]),
            'app/ByName.php' => '<?php namespace App; class ByName { function __invoke($user) { return new \Petstack\Roxy\Principal($user->name); } }',
        ]);
        $bob = new Tasks($site->route('bob-token'));
        $id = $bob->start('whoami');
        $site->sql("UPDATE users SET name = 'eve' WHERE id = 2");
        $site->work();
        $site->sql("UPDATE users SET name = 'bob' WHERE id = 2");

        self::assertStringContainsString('The user cannot be found', Json::encode($bob->await($id)));
    }

    /** Middleware that is right under PHP-FPM, where nothing outlives its request. */
    public function testALaravelWorkerForgetsEachTenantsDatabaseAndSingletons(): void
    {
        $site = new Site(Framework::Laravel, [
            ...Framework::Laravel->examples('Tasks'),
            'routes/api.php' => '<?php app()->singleton(App\Label::class, fn () => new App\Label(config("tenant", "none")));
                Route::mcp("/{tenant}/mcp")->middleware(["auth:api", App\UseTenant::class]);',
            'app/Label.php' => '<?php namespace App; class Label { function __construct(public $text) {} }',
            'app/UseTenant.php' => <<<'PHP'
                <?php namespace App;
                class UseTenant {
                    function handle($request, $next) {
                        if (($name = $request->route('tenant')) !== 'central') {
                            config(['tenant' => $name, 'database.connections.sqlite.database' => base_path("$name.sqlite")]);
                            config(['database.connections.own' => config('database.connections.sqlite')]);
                            \DB::purge('sqlite');
                            app()->instance('tenant', $name);
                        }
                        return $next($request);
                    }
                }
                PHP,
            'app/Mcp/Where.php' => <<<'PHP'
                <?php namespace App\Mcp;
                class Where {
                    #[\Petstack\Roxy\Attribute\AsTool(task: true)]
                    function where(\App\Label $label): string {
                        $file = fn ($name) => basename(\DB::connection($name)->scalar('SELECT file FROM pragma_database_list'), '.sqlite');
                        return implode(' ', [$file(null), $label->text, ...app()->bound('tenant') ? [app('tenant'), $file('own')] : []]);
                    }
                }
                PHP,
            'config/queue.php' => '<?php return ["connections" => ["database" => ["driver" => "database", "connection" => "jobs", "table" => "jobs", "queue" => "mcp"]]];',
            'config/database.php' => '<?php return ["connections" => ["jobs" => ["driver" => "sqlite", "database" => database_path("database.sqlite")]]];',
        ]);
        $started = [];
        foreach (['acme', 'globex', 'central'] as $tenant) {
            $site->write("{$tenant}.sqlite", '');
            $tasks = new Tasks($site->route('ada-token', "/api/{$tenant}/mcp"));
            $id = $tasks->start('where');
            $started[] = static fn(): string => $tasks->text($id);
        }

        $site->work(jobs: 3);

        self::assertSame(
            ['acme acme acme acme', 'globex globex globex globex', 'database none'],
            array_map(static fn(\Closure $text): string => $text(), $started),
        );
    }

    public function testASymfonyWorkerRunsEachTaskOfASessionsUser(): void
    {
        $site = new Site(Framework::Symfony, [
            ...Framework::Symfony->examples('Tasks'),
            'config/packages/security.yaml' => 'security: { firewalls: { mcp: { access_token: { token_handler: App\Security\TokenHandler } } } }',
        ]);
        $cookie = strtok($site->route('bob-token')->send(self::LIST)->header('set-cookie'), ';');
        $bob = new Tasks($site->route(null, headers: ['Cookie' => $cookie]));
        $ids = [$bob->start('whoami'), $bob->start('whoami')];

        $site->work(jobs: 2);

        self::assertSame(
            ['bob', 'bob'],
            array_map(static fn(string $id) => Json::decode($bob->text($id))['user'], $ids),
        );
        self::assertSame('ada', self::data($site->stdio('--user=ada')->call('whoami'))['user']);
    }

    private static function withPublicRoute(Framework $framework): array
    {
        return (
            $framework === Framework::Laravel
                ? $framework->examples('Tasks')
                : $framework->config(['default' => ['task_transport' => 'async', 'public' => true]])
        );
    }
}
