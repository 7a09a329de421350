<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\Workspace;

/** A catalog written out as the PHP that a user would write: literals, and a closure for each tool. */
final class CatalogCode
{
    private const SUM = '(string) ($arguments["a"] + $arguments["b"])';

    private readonly Workspace $workspace;

    /** @var list<array<string, mixed>> */
    private readonly array $tools;

    public function __construct(int $count = Catalog::SIZE)
    {
        $this->workspace = new Workspace();
        $this->tools = Catalog::tools($count);
    }

    /** An expression that builds the Server. */
    public function roxyServer(): string
    {
        $code = '(new Server())';
        foreach ($this->tools as $tool) {
            $code .= "\n->tool(";
            foreach ($tool as $name => $value) {
                $code .= "{$name}: " . self::literal($value, '[]') . ', ';
            }
            $code .=
                'handler: static fn(array $arguments, CallContext $context): Result => Result::text('
                . self::SUM
                . '))';
        }

        return $code;
    }

    /** An expression for the closures by name. A call by hand needs no definitions, so it builds none. */
    public function plainHandlers(): string
    {
        $entry = static fn(array $tool): string => (
            "'{$tool['name']}' => static fn(array \$arguments): string => " . self::SUM
        );

        return '[' . implode(",\n", array_map($entry, $this->tools)) . ']';
    }

    /** An expression for the definitions. A list by hand needs no closures, so it builds none. */
    public function plainDefinitions(): string
    {
        return self::literal($this->tools, 'new stdClass()');
    }

    /** Writes statements to a file that lasts as long as this object, and returns its path. */
    public function script(string $statements): string
    {
        $imports = 'use Petstack\Roxy\{Benches\Plain, CallContext, Result, Server};';

        return $this->workspace->write(
            md5($statements) . '.php',
            "<?php declare(strict_types=1); {$imports}\n{$statements}",
        );
    }

    /** @return \Closure(): string Evaluates an expression that may use `$json`. */
    public function compile(string $expression, string $json): \Closure
    {
        $file = $this->script("return static fn(): string => {$expression};");
        $closure = require $file;
        if (!opcache_is_script_cached($file)) {
            throw new \RuntimeException('opcache did not cache the catalog');
        }

        return $closure;
    }

    private static function literal(mixed $value, string $emptyObject): string
    {
        if (!is_array($value) && !is_object($value)) {
            return var_export($value, return: true);
        }
        $entries = [];
        foreach ((array) $value as $key => $member) {
            $entries[] = var_export($key, return: true) . ' => ' . self::literal($member, $emptyObject);
        }

        return $entries === [] && is_object($value) ? $emptyObject : '[' . implode(', ', $entries) . ']';
    }
}
