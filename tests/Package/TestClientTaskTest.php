<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Package;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Principal;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Task;
use Petstack\Roxy\Testing\TestClient;
use Petstack\Roxy\Tests\Support\ApiTestCase;

/** TestClient with the extensions for tasks and apps, and with a principal. */
final class TestClientTaskTest extends ApiTestCase
{
    /**
     * @testWith ["inline"]
     *           ["queue"]
     */
    public function testATaskEndsAsACallWould(string $runner): void
    {
        $isQueued = $runner === 'queue';
        $queued = 0;
        $enqueue = static function () use (&$queued): void {
            $queued++;
        };
        $server = new Server(
            logger: $this->log,
            stateDir: "{$this->scratch}/state",
            requirePrincipal: true,
            taskQueue: $isQueued ? $enqueue : null,
        );
        $server->register(
            #[AsTool('export', task: new Task(required: true))]
            static fn(CallContext $context, Principal $principal): array|Result => (
                $context->hasElicitationResults()
                    ? ['for' => $principal->id, ...$context->firstElicitationResult()]
                    : Result::elicit('Which format?', ['properties' => ['format' => ['type' => 'string']]])
            ),
            #[AsTool('crash', task: true)] static fn() => throw new \LogicException('Broken.'),
        );
        $client = new TestClient($server, principal: new Principal('ada'));

        $client
            ->answering(['format' => 'csv'])
            ->call('export')
            ->assertAsked('Which format?')
            ->assertData(['for' => 'ada', 'format' => 'csv']);
        $client->declining()->call('export')->assertError('declined');
        $client->call('crash')->assertError(code: -32603);
        self::assertSame($isQueued, $queued > 0);
    }

    public function testToolsForAppsAloneAreListed(): void
    {
        $server = (new Server())->tool(
            'refresh',
            'Refreshes.',
            ['type' => 'object'],
            static fn(): string => 'Done.',
            visibility: ['app'],
        );

        self::assertSame(
            'refresh',
            (new TestClient($server))->request('tools/list')->reply['result']['tools'][0]['name'],
        );
    }
}
