<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A server script with its settings and a temporary folder of its own, which all its processes share. */
final class App
{
    public readonly Workspace $workspace;

    /** Where every process of the application logs. */
    public readonly string $logFile;

    /** What its processes take for the system's temporary folder. */
    public readonly string $temporaryDirectory;

    /**
     * @param array<string, mixed> $options Named arguments for Server, which fixtures read from ROXY_OPTIONS.
     * @param array<string, string> $ini
     */
    public function __construct(
        public readonly string $script,
        private readonly array $options = [],
        public readonly array $ini = [],
    ) {
        $this->workspace = new Workspace();
        $this->logFile = $this->workspace->write('log', '');
        $this->temporaryDirectory = "{$this->workspace->path}/tmp";
        mkdir($this->temporaryDirectory);
    }

    /**
     * @param array<string, mixed> $options
     * @param array<string, string> $ini
     */
    public static function fixture(string $name, array $options = [], array $ini = []): self
    {
        return new self(dirname(__DIR__) . "/fixtures/{$name}.php", $options, $ini);
    }

    /**
     * The fixture whose boot runs the code given to release().
     *
     * @param array<string, mixed> $options
     * @param array<string, string> $ini
     */
    public static function released(array $options = [], array $ini = []): self
    {
        $app = self::fixture('released', $options, $ini);
        $app->release('return "first";');

        return $app;
    }

    public function release(string $code): void
    {
        // Renamed into place, so that no process boots from half a file.
        rename($this->workspace->write('draft', "<?php {$code}"), "{$this->workspace->path}/release.php");
    }

    public function awaitLog(string $text): void
    {
        Wait::until("the log says {$text}", fn(): bool => str_contains($this->log(), $text));
    }

    /**
     * Runs the script, or another one with the same settings, under the CLI.
     *
     * @param list<string> $arguments
     * @param list<string> $input See Child.
     */
    public function runCli(?string $script = null, array $arguments = [], array $input = ['pipe', 'r']): Child
    {
        // As Debian's php.ini has it; a PHP with none prints errors to standard output instead.
        $ini = ['display_errors' => '0', 'log_errors' => '1', ...$this->ini];

        return $this->spawn(Php::command($ini, $script ?? $this->script, ...$arguments), input: $input);
    }

    /** Announces changes from a process of its own; see the fixture. */
    public function announce(string ...$changes): void
    {
        if ($this->runCli(dirname(__DIR__) . '/fixtures/announce.php', $changes)->exitCode() !== 0) {
            throw new \RuntimeException("The announcement failed: {$this->log()}");
        }
    }

    /**
     * @param list<string> $command
     * @param array<string, string> $environment
     * @param list<string> $input See Child.
     */
    public function spawn(array $command, array $environment = [], array $input = ['pipe', 'r']): Child
    {
        $environment['TMPDIR'] = $this->temporaryDirectory;
        $environment['ROXY_WORKSPACE'] = $this->workspace->path;
        $environment['ROXY_OPTIONS'] = json_encode($this->options, JSON_THROW_ON_ERROR);

        return new Child($command, $this->logFile, $environment, $input);
    }

    public function log(): string
    {
        return (string) file_get_contents($this->logFile);
    }
}
