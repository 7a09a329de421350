<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Tasks on each store. The baseline is the same tool, called inline through handleRaw().

use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\RedisServer;
use Petstack\Roxy\Tests\Process\Support\Workspace;

/** @param array<string, mixed> $params */
$request = static fn(string $method, array $params): string => Json::encode(Era::Stateless->request(
    1,
    $method,
    $params,
    [
        'extensions' => ['io.modelcontextprotocol/tasks' => new \stdClass()],
    ],
));

/** @param 'create'|'poll'|'whole' $step */
$measure = static function (string $step, string $store) use ($request): Outcome {
    [$state, $redis] = [new Workspace(), $store === 'redis' ? new RedisServer() : null];
    $server = new Server(
        secret: random_bytes(32),
        stateDir: $state->path,
        store: $redis?->url(),
        taskQueue: strlen(...),
    );
    $server->tool('add', 'Add two numbers', Catalog::ADD_SCHEMA, Workload::plainAdd()['add'], task: true);
    [$call, $inline] = [$request('tools/call', Workload::ADD), Workload::request('tools/call', Workload::ADD)];

    $create = static fn(): string => json_decode($server->handleRaw($call))->result->taskId;
    $poll = $request('tasks/get', ['taskId' => $id = $create()]);
    $server->runTask($id);
    Race::checkReplies(
        Json::encode(json_decode($server->handleRaw($poll))->result->result),
        Json::encode(json_decode($server->handleRaw($inline))->result),
    );

    [$time, $inlineTime] = Race::time(
        match ($step) {
            'create' => $create,
            'poll' => static fn(): string => $server->handleRaw($poll),
            'whole' => static fn(): bool => $server->runTask($create()),
        },
        static fn(): string => $server->handleRaw($inline),
    );

    return new Outcome(Outcome::duration($time), Outcome::duration($inlineTime), sprintf('%.0f/s', 1e9 / $time));
};

$rows = [];
foreach (['embedded', 'redis'] as $store) {
    foreach (['create', 'poll', 'whole'] as $step) {
        $rows["task_{$step}_{$store}"] = static fn(): Outcome => $measure($step, $store);
    }
}

return $rows;
