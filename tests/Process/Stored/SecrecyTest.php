<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Stored;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\RedisServer;
use Petstack\Roxy\Tests\Process\Support\Script;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** What handlers and users say is stored sealed, and not for longer than it is needed. */
final class SecrecyTest extends TestCase
{
    private const TOOL = <<<'PHP'
        $tool('ask', function (array $arguments, CallContext $context) {
            $context->progress(1, message: 'hush-progress');
            usleep(300_000);
            return count($context->elicitationResults ?? []) < 2
                ? Result::elicit('hush-question', ['properties' => ['pin' => ['type' => 'string', 'writeOnly' => true]]])
                : 'hush-result';
        }, task: true);
        $tool('brief', fn () => 'done', task: new Task(timeout: 2, keep: 1));
        PHP;

    private const ANSWER = ['action' => 'accept', 'content' => ['pin' => 'hush-answer']];

    public static function stores(): array
    {
        return Table::of(['embedded', 'Redis'], ['listen()', 'run()']);
    }

    /** @dataProvider stores */
    public function testNoResultQuestionOrAnswerIsStoredInClear(string $store, string $entry): void
    {
        $redis = $store === 'Redis' ? new RedisServer() : null;
        $options = $redis === null ? '' : "store: '{$redis->url()}'";
        $server = $entry === 'run()'
            ? WebServer::fastCgi(Script::app(self::TOOL, '$server->run();', options: $options))
            : Script::listen(self::TOOL, options: $options);

        $reply = (new Client($server, Era::Handshake))->converse('ask', ['elicitation/create' => self::ANSWER]);
        self::assertSame('hush-result', $reply['result']['content'][0]['text']);
        if ($entry === 'listen()') {
            $tasks = new Tasks($server);
            $id = $tasks->start('ask');
            while (($task = $tasks->await($id))['status'] === 'input_required') {
                $tasks->send('update', $id, ['inputResponses' => array_map(
                    static fn() => self::ANSWER,
                    $task['inputRequests'],
                )]);
            }
            self::assertSame('hush-result', $tasks->text($id));
        }

        $written = $redis?->written() ?? implode('', array_map(
            file_get_contents(...),
            glob("{$server->app->workspace->path}/state/*.sqlite*"),
        ));
        self::assertGreaterThan(1000, strlen($written));
        self::assertSame(0, substr_count($written, 'hush-'));
    }

    /** @dataProvider \Petstack\Roxy\Tests\Process\Support\Table::supervised */
    public function testATaskIsErasedWhenItExpiresThoughNobodyCalls(EntryPoint $entry): void
    {
        $server = Script::start($entry, self::TOOL);
        $tasks = new Tasks($server);
        $tasks->text($tasks->start('brief'));
        $file = "{$server->app->workspace->path}/state/tasks.sqlite";
        $stored = (new \PDO("sqlite:{$file}"))
            ->query('SELECT state FROM tasks')
            ->fetchColumn();
        $isKept = static fn(): bool => str_contains(
            implode('', array_map(file_get_contents(...), glob("{$file}*"))),
            $stored,
        );
        self::assertTrue($isKept());

        Wait::until('the task is erased', static fn(): bool => !$isKept());
    }
}
