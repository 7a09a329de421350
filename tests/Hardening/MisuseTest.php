<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Tests\Hardening\Support\Doomed;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Php;
use Petstack\Roxy\Tests\Support\Serialized;

/** Misuse that chance is unlikely to arrange. */
final class MisuseTest extends ApiTestCase
{
    public function testAnAggregateThatGivesItselfFailsItsCall(): void
    {
        $endless = new class implements \IteratorAggregate {
            public function getIterator(): \Traversable
            {
                return $this;
            }
        };
        $server = $this->server()->prompt(
            'prompt',
            static fn() => '',
            arguments: [new PromptArgument('who')],
            completions: ['who' => static fn() => $endless],
        );

        (new Client($server))
            ->request('completion/complete', [
                'ref' => ['type' => 'ref/prompt', 'name' => 'prompt'],
                'argument' => ['name' => 'who', 'value' => ''],
            ])
            ->internalError();

        self::assertMentions($this->log->text(), 'iterator');
    }

    public static function recursions(): array
    {
        return ['of a handler' => [0], 'from deep within a result' => [500]];
    }

    /** @dataProvider recursions */
    public function testEndlessRecursionStaysWithinAFibersStack(int $depth): void
    {
        $this->iniSet('error_log', "{$this->scratch}/log");
        $server = $this->server(logger: null);
        $call = static fn(): int => strlen($server->handleRaw(Json::message('tools/call', ['name' => 'tool'])));
        $result = array_reduce(
            array_fill(0, $depth, null),
            static fn(mixed $inner): array => [$inner],
            new Serialized($call),
        );
        $server->tool('tool', 'Calls itself', [], static fn(): mixed => $depth === 0 ? $call() : $result);

        (new \Fiber($call))->start();

        self::assertMentions(file_get_contents("{$this->scratch}/log"), 'nested too deep');
    }

    public static function registryUses(): array
    {
        return [
            'a list' => [Json::message('tools/list')],
            'a call' => [Json::message('tools/call', ['name' => 'marked'])],
        ];
    }

    /**
     * The collector starts when its buffer of candidates is full. Each round leaves it one more free place.
     *
     * @dataProvider registryUses
     */
    public function testTheCollectorMayRunADestructorThatChangesTheServerAtAnyPoint(string $message): void
    {
        $marked = new class {
            #[AsTool('marked')]
            #[AsTool('second')]
            #[AsTool('third')]
            public function run(): string
            {
                return 'ran';
            }
        };
        $interruptions = 0;
        for ($room = 0; $room < 24; $room++) {
            $server = $this
                ->server()
                ->register($marked)
                ->tool('plain', 'A tool', [], static fn() => 'ran');
            self::leaveGarbage($room, static function () use ($server, &$interruptions): void {
                $interruptions++;
                $server->removeTool('marked')->removeTool('second')->removeTool('third');
                array_map(
                    static fn(int $number) => $server->tool("new{$number}", 'New', [], static fn() => 'ran'),
                    range(1, 70),
                );
            });

            $reply = Json::decode($server->handleRaw($message));
            gc_collect_cycles();

            self::assertNotSame(-32603, $reply['error']['code'] ?? null, $this->log->text());
            self::assertCount(71, $server->registry()->tools());
        }
        self::assertSame(24, $interruptions);
    }

    public function testForksShareTheRateLimitAndNothingRandom(): void
    {
        $lines = explode("\n", trim($this->runFixture('forks')));

        self::assertCount(4 * 10, $lines);
        self::assertCount(24, array_unique(preg_grep('/^allowed /', $lines)));
        self::assertCount(16, array_keys($lines, 'refused', strict: true));
    }

    public function testAFiberThatIsFreedAfterAFatalErrorIsLeftAlone(): void
    {
        $run = Php::withExtension([__DIR__ . '/fixtures/fatal-with-fiber.php']);

        self::assertSame([255, 'Printed at shutdown.'], [$run->exitCode, $run->output], $run->errors);
    }

    /**
     * @testWith ["tracing"]
     *           ["function"]
     */
    public function testPreloadedClassesUnderTheJit(string $mode): void
    {
        $settings = [
            'enable_cli=1',
            'jit_buffer_size=16M',
            "jit={$mode}",
            'preload=' . __DIR__ . '/fixtures/Doubler.php',
            'preload_user=' . posix_getpwuid(posix_geteuid())['name'],
        ];

        self::assertSame('2000 right', $this->runFixture('preloaded', ...preg_replace('/^/', '-dopcache.', $settings)));
    }

    private function runFixture(string $name, string ...$settings): string
    {
        return Php::withExtension([...$settings, __DIR__ . "/fixtures/{$name}.php", $this->scratch])->cleanOutput();
    }

    private static function leaveGarbage(int $room, \Closure $destructor): void
    {
        gc_collect_cycles();
        $doomed = new Doomed($destructor);
        $doomed->cycle = $doomed;
        for ($left = gc_status()['threshold'] - gc_status()['roots'] - $room - 3; $left > 0; $left--) {
            $garbage = new \stdClass();
            $garbage->cycle = $garbage;
        }
    }
}
