<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\RandomJson;
use Petstack\Roxy\Tests\Support\Serialized;

/** Arguments and results for the Monkey: mostly of the right type, and as awkward as that allows. */
final class HostileValues
{
    /** None names a host, a program or a function. */
    private const STRINGS = [
        'tool',
        'tool',
        'ask',
        'prompt',
        'who',
        'app://resource',
        'app://files/{+path}{?q}',
        'acme/echo',
        'error',
        '',
        '0',
        '-1',
        "\xff",
        "a\0b",
        "a\r\nb",
    ];

    private const KEYS = [
        'type',
        'properties',
        'items',
        'required',
        '$ref',
        'src',
        'title',
        'audience',
        'priority',
        'who',
        'path',
        'role',
        'content',
        'enum',
        0,
        1,
        7,
    ];

    private const PLAUSIBLE = [
        [],
        ['type' => 'object'],
        ['type' => 'object', 'properties' => ['name' => ['type' => 'string']]],
        ['who' => ['Ada']],
        ['read'],
        [['src' => 'data:image/png;base64,']],
        ['title' => 'A title'],
    ];

    /** Arrays hold references to this, and callbacks overwrite it. */
    private mixed $shared = null;

    public function __construct(
        private readonly RandomJson $random,
        private readonly Monkey $monkey,
    ) {}

    public function argument(\ReflectionParameter $parameter): mixed
    {
        return $this->ofType(
            $this->roll(20) === 0
                ? 'mixed'
                : $this->random->pick(explode('|', ltrim((string) $parameter->getType(), '?'))),
        );
    }

    /** A value that can be serialized. */
    public function plain(string $type): mixed
    {
        return match (ltrim(explode('|', $type)[0], '?')) {
            'string' => $this->random->pick(self::STRINGS),
            'int' => $this->random->pick([0, 1, 1, 2, 100, -1, PHP_INT_MAX, PHP_INT_MIN]),
            'float' => $this->random->pick([0.5, 1.0, -0.0, NAN, INF, 1e300]),
            'bool' => $this->roll(1) === 0,
            'array' => $this->random->pick([
                ...self::PLAUSIBLE,
                [$this->random->value(2)],
                [[null, 'form', 'Who?', []]],
                [1, 'x'],
            ]),
            default => null,
        };
    }

    public function ofType(string $type, int $depth = 2): mixed
    {
        return match ($type) {
            'string', 'int', 'float', 'bool', 'null' => $this->plain($type),
            'array', 'iterable' => $depth === 0 || $this->roll(1) === 0
                ? $this->plain('array')
                : $this->array($depth - 1),
            'callable' => $this->callback(),
            'object' => $this->object(),
            'mixed' => $this->ofType($this->random->pick([
                'string',
                'int',
                'float',
                'bool',
                'null',
                'array',
                'array',
                'callable',
                'object',
                'object',
            ]), $depth),
            default => $this->monkey->instanceOf($type),
        };
    }

    public function callback(): \Closure
    {
        return function (mixed ...$arguments): mixed {
            $this->monkey->keep(...array_values($arguments));
            $this->misbehave();
            if (!$this->monkey->isPlaying()) {
                return null;
            }

            return $this->roll(3) === 0 && end($arguments) instanceof \Closure
                ? end($arguments)()
                : $this->ofType('mixed');
        };
    }

    private function misbehave(): void
    {
        if (!$this->monkey->isPlaying()) {
            return;
        }
        $this->monkey->interruption?->__invoke();
        $this->share($this->random->pick([str_repeat('x', $this->roll(40)), range(0, $this->roll(3)), null]));
        match ($this->roll(11)) {
            0 => throw new \RuntimeException('On purpose.'),
            1, 2 => \Fiber::getCurrent() === null ? (print 'Printed.') : \Fiber::suspend(),
            3 => ob_start(),
            4, 5, 6, 7 => $this->monkey->step(),
            default => null,
        };
    }

    /** The old value outlives the assignment: PHP 8.2 itself crashes if its destructor assigns the property again. */
    private function share(mixed $value): mixed
    {
        [$old, $this->shared] = [$this->shared, $value];

        return $old;
    }

    private function array(int $depth): array
    {
        $array = $this->plain('array');
        do {
            $array[$this->random->pick(self::KEYS)] = $this->ofType('mixed', $depth);
        } while ($this->roll(1) === 0);
        $key = $this->random->pick(array_keys($array));
        $twist = $this->roll(7);
        if ($twist < 2) {
            $this->share($array[$key]);
            $array[$key] = &$this->shared;
        }
        if ($twist === 2) {
            $array[$key] = &$array;
        }

        return $twist === 3 ? array_diff_key($array, [$key => null]) : $array;
    }

    private function object(): mixed
    {
        return match ($this->roll(6)) {
            0, 1 => new Serialized($this->callback()),
            2 => new Doomed($this->misbehave(...)),
            3 => (function (): \Generator {
                yield $this->callback()();
            })(),
            default => $this->random->pick($this->monkey->objects),
        };
    }

    private function roll(int $highest): int
    {
        return $this->random->random->getInt(0, $highest);
    }
}
