<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\ClassDescription;
use Petstack\Roxy\Tests\Support\Php;

/**
 * Runs every PHP example of the manual in a process of its own.
 *
 * A block that starts with `<?php` is a whole script. Any other is a fragment, which gets roxy's classes
 * by their short names and a `$server`. A block fenced as `php framework` is only checked for syntax
 * here; those of the frameworks, the recipes and the client are run by the tests of those.
 */
final class ManualTest extends ApiTestCase
{
    private const LIST_EVERYTHING = <<<'PHP'
        foreach (['tools/list', 'resources/list', 'resources/templates/list', 'prompts/list'] as $method) {
            $reply = $server->handleRaw(json_encode(['jsonrpc' => '2.0', 'id' => 1, 'method' => $method]));
            if (!property_exists(json_decode($reply), 'result')) {
                fwrite(STDERR, $reply);
            }
        }
        PHP;

    public static function examples(): iterable
    {
        $root = dirname(__DIR__, 2);
        foreach ([...glob("{$root}/README.md"), ...glob("{$root}/docs/*.md")] as $page) {
            $text = file_get_contents($page);
            preg_match_all(
                '/^( *)```php\b(.*)\n((?s).*?)^ *```$/m',
                $text,
                $blocks,
                PREG_SET_ORDER | PREG_OFFSET_CAPTURE,
            );
            foreach ($blocks as [[, $offset], [$indent], [$label], [$code]]) {
                $line = substr_count($text, "\n", 0, $offset) + 1;
                yield basename($page) . ":{$line}" => [trim($label), preg_replace("/^{$indent}/m", '', $code)];
            }
        }
    }

    /** @dataProvider examples */
    public function testTheExampleRuns(string $label, string $code): void
    {
        self::assertContains($label, ['', 'framework']);
        $bootstrap = dirname(__DIR__) . '/bootstrap.php';
        $script = "{$this->scratch}/example.php";
        $isScript = str_starts_with($code, '<?php');
        if ($label === 'framework') {
            file_put_contents($script, $isScript ? $code : "<?php {$code}");
            Php::run(['-l', $script])->cleanOutput();

            return;
        }
        mkdir("{$this->scratch}/vendor");
        symlink($bootstrap, "{$this->scratch}/vendor/autoload.php");
        file_put_contents($script, $isScript ? $code : self::complete($code));

        Php::withExtension(['-d', "sys_temp_dir={$this->scratch}", $script], $this->scratch)->cleanOutput();
    }

    /** The preamble takes no line of its own, so that an error's line number is the fragment's. */
    private static function complete(string $fragment): string
    {
        $root = dirname(__DIR__, 2);
        $imports = [];
        foreach (array_keys(
            ClassDescription::classesIn("{$root}/stubs") + ClassDescription::classesIn("{$root}/php"),
        ) as $class) {
            $name = substr(strrchr($class, '\\'), 1);
            if (preg_match("/(^use [^;]*|\\b(class|interface|enum) )\\b{$name}\\b(?!\\\\)/m", $fragment) === 0) {
                $imports[$name] ??= "use {$class};";
            }
        }
        $preamble = implode(' ', $imports) . ' require "vendor/autoload.php"; $server = new \Petstack\Roxy\Server();';

        return "<?php {$preamble} {$fragment}\n" . self::LIST_EVERYTHING;
    }
}
