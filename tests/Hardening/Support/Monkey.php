<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Support\Http;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\RandomJson;
use Psr\Log\LoggerInterface;

/**
 * Uses every native class at random, as reflection describes it, so a new class or method joins in by itself.
 * The callbacks that it hands out do the same from within.
 */
final class Monkey
{
    private const STEPS = 60;

    /** @var list<\Throwable> */
    public array $thrown = [];

    /** @var list<string> What handleRaw() has returned. */
    public array $replies = [];

    /** @var list<object> */
    public array $objects = [];

    /** @var list<\Fiber> */
    private array $fibers = [];

    private int $stepsLeft = self::STEPS;

    private readonly HostileValues $values;

    /** @var list<\ReflectionClass> */
    private readonly array $classes;

    /** @var list<string> */
    private readonly array $messages;

    private readonly Reflector $reflector;

    /** @param (\Closure(): mixed)|null $interruption Runs within every callback. */
    public function __construct(
        private readonly RandomJson $random,
        string $stateDir,
        LoggerInterface $logger,
        public readonly ?\Closure $interruption = null,
    ) {
        static $messages = null;
        $messages ??= array_map(Json::encode(...), Messages::all());
        $calls = preg_grep('/"name":"(tool|task)"/', $messages);
        $this->messages = [...$messages, ...$calls, ...$calls, ...$calls];
        $this->classes = array_filter(
            (new \ReflectionExtension('roxy'))->getClasses(),
            static fn(\ReflectionClass $class): bool => !$class->isInterface(),
        );
        $options = ['stateDir' => $stateDir, 'logger' => $logger, 'maxStreams' => 0, 'store' => null];
        $pinned = [
            ...$options,
            // A client talks to our own server and to nothing else.
            'server' => Php::command([], dirname(__DIR__) . '/fixtures/peer.php'),
            'env' => [],
            'cwd' => null,
            'oauth' => null,
            'timeout' => 1,
        ];
        $this->values = new HostileValues($random, $this);

        $this->reflector = new Reflector($random, $this->values, $pinned);

        $handler = $this->values->callback();
        $options += $random->pick([
            [],
            [],
            ['audit' => true],
            ['toolSearch' => true],
            ['taskQueue' => $handler],
            ['prepare' => $this->step(...)],
        ]);
        $server = (new Server(...$options, secret: 'sixteen bytes...'))
            ->tool('tool', 'A tool', [], $handler)
            ->tool('task', 'A task', [], $handler, task: true)
            ->resource('app://resource', 'resource', $handler)
            ->resourceTemplate('app://files/{+path}{?q}', 'files', $handler, completions: ['path' => $handler])
            ->lazyPrompt('prompt', static fn() => $handler, arguments: [new PromptArgument('who')]);
        $this->keep($server, new CallContext(), Result::text('text'));
    }

    public function play(): void
    {
        while ($this->isPlaying()) {
            $this->step();
        }
        $this->dropFibers();
    }

    public function dropFibers(): void
    {
        $this->attempt(fn() => $this->fibers = []);
    }

    public function isPlaying(): bool
    {
        return $this->stepsLeft > 0;
    }

    public function step(): void
    {
        if ($this->stepsLeft-- <= 0) {
            return;
        }
        $object = $this->random->pick($this->objects);
        $this->attempt(fn(): mixed => match ($this->random->random->getInt(0, 15)) {
            0, 1, 2 => $this->reflector->create($this->random->pick($this->classes)),
            3 => $this->copy($object),
            4 => $this->switchFibers(),
            5, 6, 7, 8 => $this->serve($this->instanceOf(Server::class)),
            9, 10, 11 => $this->reflector->useMethodOf($this->instanceOf(Server::class)),
            default => $this->reflector->useMethodOf($object),
        });
    }

    public function instanceOf(string $class): ?object
    {
        $known = array_filter($this->objects, static fn(object $object): bool => $object instanceof $class);

        return $known === [] ? null : $this->random->pick($known);
    }

    /** Remembers the native objects among the values, for later steps. */
    public function keep(mixed ...$values): void
    {
        $isUsable = static fn(object $object): bool => (
            $object instanceof \Closure
            || Reflector::nativeClassOf($object) !== null
        );
        array_push($this->objects, ...array_filter(array_filter($values, is_object(...)), $isUsable));
    }

    private function attempt(\Closure $action): void
    {
        try {
            $this->keep($action());
        } catch (\Throwable $thrown) {
            $this->thrown[] = $thrown;
        }
    }

    private function serve(Server $server): mixed
    {
        $message = $this->random->pick($this->messages);
        if ($this->random->random->getInt(0, 2) > 0) {
            $reply = $server->handleRaw($message);
            $this->replies[] = $reply;

            return preg_match('/"taskId":"([^"]+)"/', $reply, $match) === 1 ? $server->runTask($match[1]) : null;
        }
        $response = $server->handleHttp(Http::post($message));
        $response->writeBody($this->values->callback());

        return $response;
    }

    private function copy(object $object): mixed
    {
        return match ($this->random->random->getInt(0, 4)) {
            0 => unserialize(serialize($object)),
            1 => json_encode($object, depth: 8),
            2 => $this->keep(...array_values((array) $object)),
            default => clone $object,
        };
    }

    private function switchFibers(): void
    {
        $fiber = array_shift($this->fibers) ?? new \Fiber(fn() => $this->serve($this->instanceOf(Server::class)));
        match (true) {
            !$fiber->isStarted() => $fiber->start(),
            $this->random->random->getInt(0, 3) === 0 => $fiber->throw(new \RuntimeException('Thrown in.')),
            default => $fiber->resume(),
        };
        if ($fiber->isSuspended()) {
            array_push($this->fibers, $fiber);
        }
    }
}
