<?php

declare(strict_types=1);

use App\Models\User;
use App\RequireTeam;
use Illuminate\Foundation\Testing\TestCase;
use Illuminate\Support\Facades\Queue;
use Illuminate\Support\Facades\Route;
use Petstack\Roxy\Laravel\RunTask;
use Petstack\Roxy\Laravel\Testing\InteractsWithMcp;

final class ClientTest extends TestCase
{
    use InteractsWithMcp;

    public function testItSendsATokenAndFollowsStreamsAndQuestions(): void
    {
        $mcp = $this->withToken('bob-token')->mcp('/api/mcp');

        $mcp->call('report')->assertProgress([1])->assertText('Reported to bob.');
        $mcp->answering(['word' => 'yes'])->call('confirm')->assertAsked('Sure?')->assertText('bob said yes.');
    }

    public function testItRunsAQueuedTaskAsTheUser(): void
    {
        config(['roxy.servers.default.task_queue' => ['timeout' => 90]]);
        Queue::fake();

        $this
            ->actingAs(User::find(2), 'api')
            ->mcp('/api/mcp')
            ->answering(['word' => 'so'])
            ->call('confirm')
            ->assertText('bob said so.');
        self::assertSame([90, 90], Queue::pushed(RunTask::class)->pluck('timeout')->all());
    }

    public function testAQueuedTaskHasTheSessionThatTheTestGave(): void
    {
        config(['roxy.servers.default.task_queue' => true]);
        Queue::fake();
        Route::mcp('/mcp/team')->middleware(['web', RequireTeam::class]);

        $this
            ->actingAs(User::find(2))
            ->withSession(['team' => 'acme'])
            ->mcp('/mcp/team')
            ->call('whoami')
            ->assertData('bob', at: 'user');
    }

    public function testAnUnguardedRouteRefusesUnderTestToo(): void
    {
        $this->mcp('/mcp/unguarded')->call('whoami')->assertError(code: 401);
    }
}
