<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

/**
 * One request, with the questions that the server asks on the way to its reply.
 *
 * @internal
 */
final class Exchange
{
    /** @var array<array-key, mixed> */
    private array $reply = [];

    /** @var list<array<array-key, mixed>> */
    private array $progress = [];

    /** @var list<string> */
    private array $questions = [];

    /**
     * @param array<string, mixed> $params
     * @param list<array<string, mixed>> $answers In the order of the questions. Any further one is cancelled.
     */
    public function __construct(
        private readonly Connection $connection,
        private readonly string $method,
        private readonly array $params,
        private readonly array $answers,
    ) {}

    public function run(): TestResponse
    {
        $params = $this->params;
        while (true) {
            $this->connection->request($this->method, $params, $this->receive(...));
            $asks = Data::arrays(Data::at($this->reply, 'result.inputRequests'));
            if ($asks === []) {
                break;
            }
            $params['requestState'] = Data::at($this->reply, 'result.requestState');
            $params['inputResponses'] = (object) array_map($this->answer(...), $asks);
        }
        if (Data::at($this->reply, 'result.resultType') === 'task') {
            $task = new QueuedTask($this->connection, (string) Data::at($this->reply, 'result.taskId'));
            $this->reply = $task->finish($this->answer(...));
        }
        // A handshake client's answers travel apart from its request, so they must be given again.
        $answers = $params === $this->params ? $this->answers : [];
        $replay = fn(): TestResponse => (new self($this->connection, $this->method, $params, $answers))->run();

        return new TestResponse($this->reply, $this->progress, $this->questions, $replay);
    }

    /** @param array<array-key, mixed> $message */
    private function receive(array $message): void
    {
        match ($message['method'] ?? null) {
            null => $this->reply = $message,
            'notifications/progress' => $this->progress[] = Data::array($message['params'] ?? null),
            'elicitation/create' => $this->connection->post([
                'id' => $message['id'] ?? null,
                'result' => $this->answer($message),
            ]),
            default => null,
        };
    }

    /**
     * @param array<array-key, mixed> $ask
     * @return array<string, mixed>
     */
    private function answer(array $ask): array
    {
        $this->questions[] = (string) Data::at($ask, 'params.message');

        return $this->answers[count($this->questions) - 1] ?? ['action' => 'cancel'];
    }
}
