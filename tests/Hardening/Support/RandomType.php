<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\RandomJson;
use Petstack\Roxy\Tests\Support\Typed\Colour;

/**
 * A docblock type, with a value of it and a model of which values are of it. Objects are stdClass.
 *
 * @mago-expect lint:cyclomatic-complexity Each type is one flat condition.
 */
final class RandomType
{
    /** @param \Closure(mixed): bool $accepts */
    private function __construct(
        public readonly string $text,
        public readonly mixed $sample,
        public readonly \Closure $accepts,
    ) {}

    public static function make(RandomJson $random, int $depth): self
    {
        $inner = static fn(): self => self::make($random, $depth - 1);

        return match ($random->random->getInt(0, $depth > 0 ? 7 : 0)) {
            0, 1 => self::scalar($random),
            2 => self::list($random, $inner()),
            3 => self::map($random, $inner()),
            4 => self::shape($random, $inner(), $inner()),
            5 => self::tuple($inner(), $inner()),
            default => self::union($random, $inner(), $inner()),
        };
    }

    private static function scalar(RandomJson $random): self
    {
        $isWhole = static fn(mixed $value): bool => is_int($value) || is_float($value) && $value === floor($value);

        return new self(...$random->pick([
            ['null', null, is_null(...)],
            ['bool', false, is_bool(...)],
            ['true', true, static fn(mixed $value): bool => $value === true],
            ['int', -7, $isWhole],
            ['int< -3 , 5 >', 5, static fn(mixed $value): bool => $isWhole($value) && $value >= -3 && $value <= 5],
            ['positive-int', 255, static fn(mixed $value): bool => $isWhole($value) && $value > 0],
            ['3', 3, static fn(mixed $value): bool => $value === 3 || $value === 3.0],
            ['float', 0.5, static fn(mixed $value): bool => is_int($value) || is_float($value)],
            ['string', $random->string(), is_string(...)],
            ['non-empty-string', 'é', static fn(mixed $value): bool => is_string($value) && $value !== ''],
            ["'a | <b'", 'a | <b', static fn(mixed $value): bool => $value === 'a | <b'],
            ['\\' . Colour::class, 'red', static fn(mixed $value): bool => $value === 'red' || $value === 'green'],
        ]));
    }

    private static function list(RandomJson $random, self $item): self
    {
        $form = $random->pick(['list<%s>', '(%s)[]', 'array<int, %s>', 'non-empty-list<%s>']);

        return new self(
            sprintf($form, $item->text),
            [$item->sample, $item->sample],
            static fn(mixed $value): bool => (
                is_array($value)
                && $item->acceptsAll($value)
                && ($value !== [] || $form[0] !== 'n')
            ),
        );
    }

    private static function map(RandomJson $random, self $item): self
    {
        return new self(
            "array<string, {$item->text}>",
            (object) [$random->string() => $item->sample],
            static fn(mixed $value): bool => is_object($value) && $item->acceptsAll((array) $value),
        );
    }

    private static function shape(RandomJson $random, self $first, self $second): self
    {
        return new self(
            sprintf(
                $random->pick(['array{a: %s, b?: %s}', "array{\n *   'a': %s,\n *   \"b\"?: %s,\n * }"]),
                $first->text,
                $second->text,
            ),
            (object) ['a' => $first->sample, ...$random->pick([[], ['b' => $second->sample]])],
            static fn(mixed $value): bool => (
                is_object($value)
                && property_exists($value, 'a')
                && preg_grep('/^(a|b|toolCallId|_.*)$/sD', array_keys((array) $value), PREG_GREP_INVERT) === []
                && ($first->accepts)($value->a)
                && (!property_exists($value, 'b') || ($second->accepts)($value->b))
            ),
        );
    }

    private static function tuple(self $first, self $second): self
    {
        return new self(
            "array{{$first->text}, {$second->text}}",
            [$first->sample, $second->sample],
            static fn(mixed $value): bool => (
                is_array($value)
                && count($value) === 2
                && ($first->accepts)($value[0])
                && ($second->accepts)($value[1])
            ),
        );
    }

    private static function union(RandomJson $random, self $first, self $second): self
    {
        return new self(
            $first->text . $random->pick(['|', ' | ']) . $second->text,
            $random->pick([$first, $second])->sample,
            static fn(mixed $value): bool => ($first->accepts)($value) || ($second->accepts)($value),
        );
    }

    private function acceptsAll(array $values): bool
    {
        return array_filter($values, $this->accepts) === $values;
    }
}
