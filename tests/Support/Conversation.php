<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use PHPUnit\Framework\Assert;

/** Carries one request through all its rounds of asking, in the way of the client's dialect. */
final class Conversation
{
    /** @var list<array{method: string, params?: array}> What the server has asked. */
    public array $asked = [];

    /** @param list<array> $answers The client's results, in the order in which they are asked for. */
    public function __construct(
        private readonly Client $client,
        private array $answers,
    ) {}

    public static function accept(array $content): array
    {
        return ['action' => 'accept', 'content' => (object) $content];
    }

    public function request(string $method = 'tools/call', array $params = ['name' => 'tool']): Reply
    {
        return match (true) {
            $this->client->route->isEnvelope() => $this->inEnvelopes($method, $params),
            $this->client->route->isStateless() => $this->byRetrying($method, $params),
            default => $this->onTheStream($method, $params),
        };
    }

    private function answer(array $request): array
    {
        $this->asked[] = $request;

        return array_shift($this->answers) ?? Assert::fail('Asked once too often: ' . Json::encode($request));
    }

    private function byRetrying(string $method, array $params): Reply
    {
        $reply = $this->client->request($method, $params);
        while ($reply->at('result', 'resultType') === 'input_required') {
            $reply = $this->client->request(
                $method,
                $params
                + [
                    'inputResponses' => (object) array_map($this->answer(...), $reply->at('result', 'inputRequests')),
                    'requestState' => $reply->at('result', 'requestState'),
                ],
            );
        }

        return $reply;
    }

    private function inEnvelopes(string $method, array $params): Reply
    {
        $forms = [];
        $reply = $this->client->request($method, $params);
        while (($ask = $reply->at('elicit')) !== null) {
            $forms[] = $this->answer([
                'method' => 'elicitation/create',
                'params' => ['message' => $ask['message'], 'requestedSchema' => $ask['schema']],
            ])['content'];
            $reply = $this->client->request(
                $method,
                $params + ['elicitation_results' => $forms, 'context' => $ask['context']],
            );
        }

        return $reply;
    }

    private function onTheStream(string $method, array $params): Reply
    {
        $this->client->onEvent = function (array $event): void {
            if (!array_key_exists('id', $event)) {
                return;
            }
            $response = Json::encode(['jsonrpc' => '2.0', 'id' => $event['id'], 'result' => $this->answer($event)]);
            Assert::assertSame(202, $this->client->send($response)->http->status);
        };

        return $this->client->request($method, $params);
    }
}
