<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Support;

use Petstack\Roxy\Tests\Support\RandomJson;

/** URI templates with every operator, and their expansions. */
final class RandomTemplate
{
    public function __construct(
        private readonly RandomJson $random,
    ) {}

    /** @return array{string, string, array} A template, a URI that it expands to, and the variables that do that. */
    public function expansion(): array
    {
        $template = $this->random->pick(['app://', 'app://x', 'app://x1/', 'file:///é/', '']);
        $uri = $this->random->random->getInt(1, 2) === 1 ? $template : str_replace('é', '%C3%A9', $template);
        $variables = [];
        $operators = [
            ...$this->random->several(fn(): string => $this->random->pick(['', '+', '/', '.', ';'])),
            ...$this->random->pick([[''], ['?'], ['?', '&'], ['#'], ['?', '#']]),
        ];
        foreach ($operators as $place => $operator) {
            $isList = $this->random->random->getInt(1, 3) === 1;
            $values = $isList
                ? ["v{$place}" => [$this->word(), ...$this->random->several($this->word(...))]]
                : ["v{$place}" => $this->word()];
            $values += !$isList && $this->random->random->getInt(1, 3) === 1 ? ["w{$place}" => $this->word()] : [];
            // No value holds these, so the URI can be read in one way only.
            $literal = in_array($operator, ['?', '&', '#'], true)
                ? ''
                : $this->random->pick(['!', '/$', "(é{$place})"]);
            $template .= '{' . $operator . implode(',', array_keys($values)) . ($isList ? '*' : '') . '}' . $literal;
            $uri .= self::expand($operator, $values) . $literal;
            $variables += $values;
        }

        return [$template, $uri, $variables];
    }

    private function word(): string
    {
        return $this->random->string() . $this->random->pick(['z', '%41', '+', '.z']);
    }

    /** As RFC 6570 does it, except that dots are encoded too. */
    private static function expand(string $operator, array $variables): string
    {
        $pieces = [];
        foreach ($variables as $name => $values) {
            foreach ((array) $values as $value) {
                $pieces[] =
                    (in_array($operator, [';', '?', '&'], true) ? "{$name}=" : '')
                    . str_replace('.', '%2E', rawurlencode($value));
            }
        }

        return (
            ltrim($operator, '+')
            . implode(['' => ',', '+' => ',', '#' => ',', '?' => '&'][$operator] ?? $operator, $pieces)
        );
    }
}
