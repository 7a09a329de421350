<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\Tests\Process\Support\Workspace;

/** An application of 2,000 files, 20 of which hold five marked tools each. The last tool is `add`. */
final class MarkedApp
{
    private const FILES = 2000;
    private const CLASSES = 20;
    private const TOOLS_A_CLASS = 5;

    private readonly Workspace $workspace;

    /** @var array<string, array{string, string}> The class and the method of each tool. */
    private array $tools = [];

    public function __construct()
    {
        $this->workspace = new Workspace();
        for ($file = 0; $file < self::FILES; $file++) {
            $module = 'Module' . ($file % self::CLASSES);
            $isMarked = $file < self::CLASSES;
            $isMarked && mkdir("{$this->workspace->path}/App/{$module}", recursive: true);
            $methods = $isMarked ? $this->methods("App\\{$module}\\Class{$file}") : 'public function run(): void {}';
            $this->workspace->write(
                "App/{$module}/Class{$file}.php",
                "<?php namespace App\\{$module}; use Petstack\\Roxy\\Attribute\\AsTool; final class Class{$file} { {$methods} }",
            );
        }
    }

    public function registering(): string
    {
        $classes = implode('::class, ', array_unique(array_column($this->tools, 0)));

        return $this->script('registering', "(new Petstack\\Roxy\\Server())->register({$classes}::class)->run();");
    }

    public function discovering(): string
    {
        return $this->script('discovering', "(new Petstack\\Roxy\\Server())->discover(__DIR__ . '/App')->run();");
    }

    /** A constant table of the tools, so that a request loads one class and builds nothing else. */
    public function plain(): string
    {
        $tools = var_export($this->tools, return: true);
        $meta = var_export(Plain::META, return: true);

        return $this->script('plain', <<<PHP
            \$request = json_decode(file_get_contents('php://input'), true);
            [\$class, \$method] = {$tools}[\$request['params']['name']];
            \$text = (new \$class())->\$method(...\$request['params']['arguments']);
            header('Content-Type: application/json');
            echo json_encode(['jsonrpc' => '2.0', 'id' => \$request['id'], 'result' => [
                'resultType' => 'complete', 'content' => [['type' => 'text', 'text' => \$text]], '_meta' => {$meta},
            ]]);
            PHP);
    }

    private function methods(string $class): string
    {
        $code = '';
        for ($method = 0; $method < self::TOOLS_A_CLASS; $method++) {
            $number = count($this->tools) + 1;
            $name = $number === (self::CLASSES * self::TOOLS_A_CLASS) ? 'add' : "tool{$number}";
            $this->tools[$name] = [$class, $name];
            $code .= "/** Adds two numbers. */ #[AsTool] public function {$name}(int \$a, int \$b): string { return (string) (\$a + \$b); }\n";
        }

        return $code;
    }

    private function script(string $name, string $statements): string
    {
        $autoload = 'spl_autoload_register(static fn($class) => require __DIR__ . "/" . strtr($class, "\\\\", "/") . ".php");';

        return $this->workspace->write("{$name}.php", "<?php {$autoload}\n{$statements}");
    }
}
