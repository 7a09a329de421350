<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\RandomJson;
use Petstack\Roxy\Tests\Support\Serialized;
use Petstack\Roxy\Tests\Support\Typed\Colour;
use Petstack\Roxy\Tests\Support\Typed\Line;
use Petstack\Roxy\Tests\Support\Typed\Size;

/** PHP values of every kind that json_encode() has an opinion on. */
final class RandomPhpValue
{
    public function __construct(
        private readonly RandomJson $random,
    ) {}

    public function value(int $depth): mixed
    {
        $random = $this->random->random;
        $child = fn(): mixed => $this->value($depth - 1);

        return match ($random->getInt(0, $depth > 0 ? 11 : 3)) {
            0 => $this->random->value(1),
            1 => unpack('d', $random->getBytes(8))[1],
            2 => str_repeat($this->random->string(), $this->random->pick([1, 7, 90])),
            3 => $this->random->random->getInt(1, 20) === 1
                ? $this->random->pick([Size::Small, INF, STDIN])
                : $this->random->pick([
                    Colour::Red,
                    new Line('ab'),
                    new \DateTimeImmutable('@0'),
                    new \DateTimeZone('UTC'),
                    new \SplObjectStorage(),
                    new \Exception(),
                    strlen(...),
                ]),
            4, 5, 6 => $this->worn($this->random->several($child)),
            7 => (object) $this->worn($this->random->several($child)),
            8 => new \ArrayObject($this->worn($this->random->several($child))),
            9 => \SplFixedArray::fromArray($this->random->several($child)),
            10 => self::serialized($child()),
            default => $this->object($child(), $child()),
        };
    }

    private static function serialized(mixed $value): Serialized
    {
        return new Serialized(static fn(): mixed => $value);
    }

    /** An array after the kind of use that leaves holes, references and unusual orders in it. */
    private function worn(array $array): array
    {
        while ($array !== [] && $this->random->random->getInt(1, 2) === 1) {
            $key = $this->random->pick(array_keys($array));
            $action = $this->random->random->getInt(0, 4);
            if ($action === 0) {
                $array[] = &$array[$key];
                continue;
            }
            $array = match ($action) {
                1 => array_diff_key($array, [$key => null]),
                2 => array_reverse($array, preserve_keys: true),
                default => $array + [$this->random->string() => $array[$key]],
            };
            if ($action === 4) {
                unset($array[$key]);
            }
        }

        return $array;
    }

    private function object(mixed $first, mixed $second): object
    {
        $object = new
            #[\AllowDynamicProperties]
            class($first, $second) extends Line {
                public int $never;

                public function __construct(
                    public mixed $first,
                    public mixed $second,
                    private int $note = 1,
                ) {}
            };
        if ($this->random->random->getInt(1, 3) === 1) {
            unset($object->first);
        }
        if ($this->random->random->getInt(1, 3) === 1) {
            $object->{$this->random->string()} = &$object->second;
        }

        return $object;
    }
}
