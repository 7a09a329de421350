<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Package;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Attribute\Schema;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Testing\TestClient;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Typed\Desk;
use PHPUnit\Framework\AssertionFailedError;

final class TestClientTest extends ApiTestCase
{
    /**
     * @testWith ["2026-07-28"]
     *           ["2025-11-25"]
     *           ["2024-11-05"]
     */
    public function testEveryRevisionReadsTheSame(string $revision): void
    {
        $client = $this->client($revision);

        $client->call('steps', ['region' => 'eü'])->assertProgress([1, 2.5])->assertData([$revision, 'eü']);
        $client->prompt('greet', ['name' => 'Ada'])->assertText('Hello, Ada.');
        $client->read('desk://hours')->assertTextContains('always');
        $client->call('missing')->assertError('Unknown tool', code: -32602);
    }

    public function testAFailureSaysWhatDiffers(): void
    {
        $ticket = $this->client()->read('desk://red/7');
        $line = ['sku' => 'ticket', 'quantity' => 7];
        $failures = [
            'data.quantity to be "7", but it is 7' => static fn() => $ticket->assertData('7', at: 'quantity'),
            'no data.colour, but it is "red"' => static fn() => $ticket->assertData($line),
            'data.size, but it is missing' => static fn() => $ticket->assertData($line + ['size' => null]),
            'text to be "x"' => static fn() => $ticket->assertText('x'),
            'the text to contain "blue"' => static fn() => $ticket->assertTextContains('blue'),
            'an error, but it succeeded' => $ticket->assertError(...),
            'a question to contain "", but got none' => $ticket->assertAsked(...),
            'progress.0, but it is missing' => static fn() => $ticket->assertProgress([1]),
            'success, but it failed: Unknown tool' => $this->client()->call('missing')->assertOk(...),
        ];
        foreach ($failures as $message => $assertion) {
            self::assertThrows(AssertionFailedError::class, $assertion, "Expected {$message}", 'The reply: {');
        }
    }

    public function testAnUnknownRevisionIsRefused(): void
    {
        self::assertThrows(\InvalidArgumentException::class, fn() => $this->client('2020-01-01'), '2020-01-01');
    }

    private function client(string $revision = '2026-07-28'): TestClient
    {
        $steps =
            #[AsTool('steps')]
            static function (
                CallContext $context,
                #[Schema(keywords: ['x-mcp-header' => 'Region'])]
                string $region,
            ): array {
                $context->progress(1);
                $context->progress(2.5);

                return [$context->protocolVersion(), $region];
            };

        return new TestClient($this->server()->register(Desk::class, $steps), $revision);
    }
}
