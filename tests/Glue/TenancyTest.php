<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Glue\Support\Route;
use Petstack\Roxy\Tests\Glue\Support\Site;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\StdioServer;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Tasks;

/** However a call comes to run, it runs inside the middleware that sets its tenant. */
final class TenancyTest extends GlueTestCase
{
    private const ACCEPT = ['elicitation/create' => ['action' => 'accept']];
    private const PROGRESS = ['_meta' => ['progressToken' => 1]];
    private const LOCALES = ['acme' => 'de', 'globex' => 'fr'];

    /** @var array<string, Site> */
    private static array $shops = [];

    protected function tearDown(): void
    {
        // The test client runs its tasks itself, and leaves their jobs.
        foreach (self::$shops as $site) {
            $tables = $site->database()->query("SELECT count(*) FROM sqlite_master WHERE name = 'jobs'")->fetchColumn();
            $tables === 0 || $site->sql('DELETE FROM jobs');
        }
    }

    public static function tearDownAfterClass(): void
    {
        self::$shops = [];
    }

    /**
     * Each gives what a tool of TenantTools has seen, once or in each of three rounds.
     *
     * @mago-expect lint:halstead It is one table.
     */
    public static function paths(): array
    {
        $http = static fn(Site $site, string $tenant, Era $era): Client => new Client(
            self::route($site, $tenant),
            $era,
        );
        $text = static fn(array $reply): string => $reply['result']['content'][0]['text'] ?? Json::encode($reply);
        $stdio = static fn(Site $site, string $tenant): StdioServer => $site->stdioServer(
            '--url=' . self::url($tenant),
            '--user=' . ($site->framework === Framework::Laravel ? '1' : 'ada'),
        );
        $testClient = static fn(string $tool) => static fn(
            Site $site,
            string $tenant,
            Era $era,
        ): string => $site->start(
            'test-client.php',
            self::url($tenant),
            $era->value,
            $tool,
            implode(', ', array_fill(0, $tool === 'look_thrice' ? 3 : 1, self::view($tenant))),
        )->finish();

        $inEachRevision = [
            'a plain call' => static fn(...$where) => $http(...$where)->call('look')->text(),
            'a progress token' => static fn(...$where) => $http(...$where)->call(
                'look',
                params: self::PROGRESS,
            )->text(),
            'reported progress' => static function (Site $site, string $tenant, Era $era) use ($http): string {
                $file = uniqid('go');
                $call = $http($site, $tenant, $era)->call(
                    'look_later',
                    ['until' => "{$site->root}/{$file}"],
                    self::PROGRESS,
                );
                // Behind nginx, and while the handler cannot have ended.
                self::assertSame('notifications/progress', $call->next()['method']);
                $site->write($file, '');

                return $call->text();
            },
            'each round of a question' => static fn(...$where) => $text($http(...$where)->converse(
                'look_thrice',
                self::ACCEPT,
            )),
            'stdio' => static fn(Site $site, string $tenant, Era $era) => (new Client($stdio($site, $tenant), $era))
                ->call('look')
                ->text(),
            'each round on stdio' => static fn(Site $site, string $tenant, Era $era) => $text((new Client(
                $stdio($site, $tenant),
                $era,
            ))->converse('look_thrice', self::ACCEPT)),
            'the test client' => $testClient('look_later'),
            'each round in the test client' => $testClient('look_thrice'),
        ];
        // Earlier revisions have no tasks, so there these tools run as in the rows above.
        $asTasks = [
            'a task under FastCGI' => static function (Site $site, string $tenant): string {
                $tasks = new Tasks(self::route(self::shop($site->framework, 'unqueued'), $tenant));
                // PHP-FPM runs it after the response, and php-cgi, which cannot, within the call.
                $result = $tasks->client->call('look')->result();

                return $result['resultType'] === 'task'
                    ? $tasks->text($result['taskId'])
                    : $result['content'][0]['text'];
            },
            'a queued task' => static fn(Site $site, string $tenant) => self::finish(
                $site,
                new Tasks(self::route($site, $tenant)),
                'look',
            ),
            'each round of a queued task' => static fn(Site $site, string $tenant) => self::finish(
                $site,
                new Tasks(self::route($site, $tenant)),
                'look_thrice',
            ),
            'a queued task from stdio' => static fn(Site $site, string $tenant) => self::finish(
                $site,
                new Tasks($stdio($site, $tenant)),
                'look',
            ),
            'a task on stdio' => static function (Site $site, string $tenant) use ($stdio): string {
                $tasks = new Tasks($stdio(self::shop($site->framework, 'unqueued'), $tenant));

                return $tasks->text($tasks->start('look'));
            },
            'a task in the test client' => $testClient('look'),
        ];

        return [
            ...Table::of(Framework::cases(), $inEachRevision, Era::cases()),
            ...Table::of(Framework::cases(), $asTasks, [Era::Stateless]),
        ];
    }

    /** @dataProvider paths */
    public function testNoCallSeesAnotherTenantsRows(Framework $framework, \Closure $path, Era $era): void
    {
        $site = self::shop($framework);
        foreach (array_keys(self::LOCALES) as $tenant) {
            $rounds = explode(', ', $path($site, $tenant, $era));

            self::assertSame(array_fill(0, count($rounds), self::view($tenant)), $rounds, $site->app->log());
        }
    }

    /** @dataProvider frameworks */
    public function testOneWorkerBuildsEachTasksServerForItsTenant(Framework $framework): void
    {
        $site = self::shop($framework);
        [$acme, $globex] = [new Tasks(self::route($site, 'acme')), new Tasks(self::route($site, 'globex'))];
        $ids = [$acme->start('greet'), $globex->start('greet')];

        $site->work(jobs: 2);

        self::assertSame(['Hello, acme.', 'Hello, globex.'], [$acme->text($ids[0]), $globex->text($ids[1])]);
    }

    /** @dataProvider frameworks */
    public function testACallFailsIfTheMiddlewareRefusesIt(Framework $framework): void
    {
        $site = self::shop($framework);
        $tasks = new Tasks(self::route($site, 'acme'));
        $id = $tasks->start('look');
        $stdio = $site->stdio('--url=' . self::url('acme'), '--header=Authorization: Bearer bob-token');
        self::assertSame('acme-1 bob de acme.shop.test', $stdio->call('look')->text());

        $site->sql("INSERT INTO suspended VALUES ('acme')");
        $site->work();
        $refusal = $stdio->call('look')->reply();
        $site->sql('DELETE FROM suspended');

        foreach ([$tasks->await($id), $refusal] as ['error' => $error]) {
            self::assertSame("The application's middleware refused the call: 403 Forbidden.", $error['message']);
        }
    }

    /** @dataProvider frameworks */
    public function testStdioSaysWhatItsRouteLacks(Framework $framework): void
    {
        $site = self::shop($framework);

        self::assertFails('--url', static fn() => $site->console('roxy:stdio'));
        self::assertFails('401 Unauthorized', static fn() => $site->console(
            'roxy:stdio',
            '--url=' . self::url('acme'),
        ));
    }

    /** @dataProvider frameworks */
    public function testAThrottleCountsATaskOnceAndItsHandlerStillCounts(Framework $framework): void
    {
        $site = self::shop($framework);
        $scarce = new Tasks(self::route($site, 'acme', 'scarce'));
        $ids = [$scarce->start('count'), $scarce->start('count')];

        $site->work(jobs: 2);

        $status = static fn(): int => $scarce->client->request('tools/list')->inbox->status();
        self::assertSame(['1', '2'], array_map($scarce->text(...), $ids));
        self::assertSame([200, 429], [$status(), $status()]);
    }

    /** @dataProvider frameworks */
    public function testAQuestionOrATaskIsNotKnownAtAnotherTenant(Framework $framework): void
    {
        $site = self::shop($framework);
        $asked = (new Client(self::route($site, 'acme'), Era::Stateless))
            ->call('look_thrice')
            ->result();
        $answer = ['requestState' => $asked['requestState'], 'inputResponses' => ['input-1' => ['action' => 'accept']]];

        $reply = (new Client(self::route($site, 'globex'), Era::Stateless))
            ->call('look_thrice', params: $answer)
            ->reply();

        self::assertStringContainsString('another URL', $reply['error']['message']);

        $id = (new Tasks(self::route($site, 'acme')))->start('look');
        $other = new Tasks(self::route($site, 'globex'));
        $reply = $other->client->request('tasks/get', ['taskId' => $id])->reply();

        self::assertStringContainsString('does not exist', $reply['error']['message']);
    }

    private static function shop(Framework $framework, string $kind = 'queued'): Site
    {
        $queue = $framework === Framework::Laravel
            ? ['task_queue' => ['queue' => 'mcp']]
            : ['task_transport' => 'async'];
        $config = ['configure' => 'App\Probe\AddGreeting', ...($kind === 'queued' ? $queue : [])];
        if (!array_key_exists($key = "{$framework->value} {$kind}", self::$shops)) {
            self::$shops[$key] = new Site(
                $framework,
                [...$framework->tenancy(), 'routes/web.php' => '<?php', ...$framework->config(['default' => $config])],
                ['CACHE_STORE' => 'file'],
            );
            self::$shops[$key]->sql(
                "CREATE TABLE suspended (name TEXT); CREATE TABLE notes (tenant TEXT, text TEXT);
                INSERT INTO notes VALUES ('acme', 'acme-1'), ('globex', 'globex-1')",
            );
        }

        return self::$shops[$key];
    }

    private static function view(string $tenant): string
    {
        return "{$tenant}-1 ada " . self::LOCALES[$tenant] . " {$tenant}.shop.test";
    }

    private static function url(string $tenant): string
    {
        return "http://{$tenant}.shop.test/api/" . self::LOCALES[$tenant] . '/mcp';
    }

    private static function route(Site $site, string $tenant, string $end = 'mcp'): Route
    {
        return $site->route('ada-token', '/api/' . self::LOCALES[$tenant] . "/{$end}", [
            'Host' => "{$tenant}.shop.test",
        ]);
    }

    /** Runs a task on the queue, again after each question. */
    private static function finish(Site $site, Tasks $tasks, string $tool): string
    {
        $id = $tasks->start($tool);
        $site->work();
        while (($task = $tasks->await($id))['status'] === 'input_required') {
            $tasks->send('update', $id, ['inputResponses' => array_map(static fn() => [
                'action' => 'accept',
            ], $task['inputRequests'])]);
            $site->work();
        }

        return $tasks->text($id);
    }
}
