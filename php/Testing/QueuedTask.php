<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

/**
 * A task that the server has put on a queue, whose worker the test stands in for.
 *
 * @internal
 */
final class QueuedTask
{
    /** For when a real worker has taken it. */
    private const POLL_MICROSECONDS = 10_000;

    public function __construct(
        private readonly Connection $connection,
        private readonly string $id,
    ) {}

    /**
     * @param \Closure(array<array-key, mixed>): array<string, mixed> $answer
     * @return array<array-key, mixed> The reply that an ordinary call would have got.
     */
    public function finish(\Closure $answer): array
    {
        do {
            if (!$this->connection->endpoint->runTask($this->id)) {
                usleep(self::POLL_MICROSECONDS);
            }
            $reply = $this->send('tasks/get');
            $task = Data::array($reply['result'] ?? null);
            $asks = Data::arrays($task['inputRequests'] ?? null);
            if ($asks !== []) {
                $reply = $this->send('tasks/update', ['inputResponses' => (object) array_map($answer, $asks)]);
            }
        } while (
            array_key_exists('result', $reply)
            && in_array($task['status'] ?? null, ['working', 'input_required'], strict: true)
        );

        return match (true) {
            !array_key_exists('result', $reply) => $reply,
            array_key_exists('result', $task) => ['result' => $task['result']],
            default => ['error' => $task['error'] ?? ['message' => 'The task was cancelled.']],
        };
    }

    /**
     * @param array<string, mixed> $params
     * @return array<array-key, mixed>
     */
    private function send(string $method, array $params = []): array
    {
        $reply = [];
        $this->connection->request($method, ['taskId' => $this->id, ...$params], static function (array $message) use (
            &$reply,
        ): void {
            $reply = $message;
        });

        return $reply;
    }
}
