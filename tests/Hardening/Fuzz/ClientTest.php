<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\Client;
use Petstack\Roxy\Exception\ClientException;
use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Process\Support\Php;

/** Whatever a server answers, the client gives a value of the declared type or a ClientException. */
final class ClientTest extends FuzzTestCase
{
    private const CALLS = [
        ['info', []],
        ['listTools', []],
        ['listResources', []],
        ['listPrompts', []],
        ['callTool', ['tool']],
        ['callTool', ['ask']],
        ['callTools', [[['tool'], ['ask'], ['unknown']]]],
        ['readResource', ['app://resource']],
        ['getPrompt', ['prompt']],
        ['complete', ['prompt', 'who']],
    ];

    public function testDamagedReplies(): void
    {
        $this->fuzz(
            10,
            function (): string {
                $client = new Client(
                    Php::command(
                        [],
                        dirname(__DIR__) . '/fixtures/peer.php',
                        (string) $this->random->random->nextInt(),
                    ),
                    elicit: static fn(): array => ['name' => 'Ada'],
                    sample: static fn(): string => 'A poem.',
                    roots: static fn(): array => ['file:///work'],
                    protocolVersion: $this->random->pick([null, '2025-11-25']),
                    timeout: 10,
                );
                $outcomes = array_map(
                    fn(): string => self::attempt($client, ...$this->random->pick(self::CALLS)),
                    range(1, 100),
                );

                return count(array_unique($outcomes)) === 2 ? 'values and exceptions' : 'all alike';
            },
            'values and exceptions',
        );
    }

    private static function attempt(Client $client, string $method, array $arguments): string
    {
        try {
            $value = $client->{$method}(...$arguments);
        } catch (ClientException $refusal) {
            self::assertNotSame('', $refusal->getMessage());

            return 'exception';
        }
        self::assertSame((string) (new \ReflectionMethod($client, $method))->getReturnType(), get_debug_type($value));

        return 'value';
    }
}
