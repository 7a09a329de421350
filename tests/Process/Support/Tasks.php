<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A client that has the tasks extension, for the fixture `tasks`. */
final class Tasks
{
    public const CAPABILITIES = [...Client::CAN_ANSWER, 'extensions' => ['io.modelcontextprotocol/tasks' => []]];

    public readonly Client $client;

    public function __construct(Endpoint $server)
    {
        $this->client = new Client($server, Era::Stateless, self::CAPABILITIES);
    }

    /**
     * @param array<string, mixed> $arguments
     * @return string The task's id.
     */
    public function start(string $tool, array $arguments = []): string
    {
        $result = $this->client->call($tool, $arguments)->result();

        return $result['taskId'] ?? throw new \RuntimeException('No task: ' . Json::encode($result));
    }

    /**
     * @param array<string, mixed> $params
     * @return array<string, mixed>
     */
    public function send(string $verb, string $id, array $params = []): array
    {
        return $this->client->request("tasks/{$verb}", ['taskId' => $id, ...$params])->result();
    }

    /**
     * Polls until the task has left off working, or else until $condition holds.
     *
     * @param (\Closure(array<string, mixed>): bool)|null $condition
     * @return array<string, mixed>
     */
    public function await(string $id, ?\Closure $condition = null): array
    {
        $condition ??= static fn(array $task): bool => $task['status'] !== 'working';
        Wait::until("the task {$id} moves on", function () use ($id, $condition, &$task): bool {
            return $condition($task = $this->send('get', $id));
        });

        return $task;
    }

    /** The text of the result, once there is one. */
    public function text(string $id): string
    {
        $task = $this->await($id);

        return $task['result']['content'][0]['text'] ?? throw new \RuntimeException(Json::encode($task));
    }
}
