<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue\Support;

use Petstack\Roxy\Tests\Support\Files;

/** A real framework, with the application for it in tests/frameworks. */
enum Framework: string
{
    case Laravel = 'laravel';
    case Symfony = 'symfony';

    /** Where the manual mounts the default server. */
    public function path(): string
    {
        return $this === self::Laravel ? '/api/mcp' : '/mcp';
    }

    /** The framework's own vendor folder. */
    public function vendor(): string
    {
        static $folders = [];
        $install = escapeshellarg(dirname(__DIR__, 2) . '/frameworks/install');
        $folders[$this->value] ??= exec("{$install} {$this->value}");
        is_dir($folders[$this->value]) || throw new \RuntimeException("{$this->name} could not be installed.");

        return "{$folders[$this->value]}/{$this->value}/vendor";
    }

    /**
     * The examples in sections of its page of the manual, each of which names its file on its first line.
     *
     * @return array<string, string>
     */
    public function examples(string ...$headings): array
    {
        $page = file_get_contents(dirname(__DIR__, 3) . "/docs/{$this->value}.md");
        $files = [];
        foreach ($headings as $heading) {
            preg_match("/^#+ {$heading}\n(.*?)(^## |\\z)/ms", $page, $section);
            preg_match_all('~^```.*\n((?:<\?php //|#) (\S+)\n(?s).*?)^```$~m', $section[1], $blocks);
            $blocks[1] !== [] || throw new \LogicException("{$heading} has no example.");
            $files += array_combine($blocks[2], $blocks[1]);
        }

        return $files;
    }

    /** @return array<string, string> The files that make its application one with tenants. */
    public function tenancy(): array
    {
        $files = [];
        foreach (['common', $this->value] as $name) {
            $folder = dirname(__DIR__, 2) . "/frameworks/tenancy/{$name}/";
            foreach (Files::under($folder) as $file) {
                $files[ltrim(substr($file, strlen($folder)), '/')] = file_get_contents($file);
            }
        }

        return $files;
    }

    /** @return array<string, string> The examples that every application starts with. */
    public function firstExamples(): array
    {
        return $this->examples($this->name, $this === self::Laravel ? 'Users, gates and policies' : 'Users and voters');
    }

    /**
     * @param array<string, array<string, mixed>> $servers
     * @return array<string, string> The file that configures them.
     */
    public function config(array $servers): array
    {
        return (
            $this === self::Laravel
                ? ['config/roxy.php' => '<?php return ' . var_export(['servers' => $servers], true) . ';']
                : ['config/packages/roxy.yaml' => json_encode(['roxy' => [
                    'servers' => $servers,
                ]], JSON_UNESCAPED_SLASHES)]
        );
    }
}
