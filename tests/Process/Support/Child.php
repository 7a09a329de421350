<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** A child process, which ends with this object at the latest. */
final class Child
{
    public readonly int $pid;

    /** @var resource */
    private $process;

    /** @var array<int, resource> */
    private array $pipes = [];

    private ?int $exitCode = null;

    /**
     * @param list<string> $command
     * @param string $log The file that standard error is appended to.
     * @param array<string, string> $environment Added to this process's own.
     * @param list<string> $input A descriptor specification of proc_open().
     */
    public function __construct(array $command, string $log, array $environment = [], array $input = ['pipe', 'r'])
    {
        $descriptors = [$input, ['pipe', 'w'], ['file', $log, 'a']];
        $process = proc_open($command, $descriptors, $this->pipes, null, [...getenv(), ...$environment]);
        if ($process === false) {
            throw new \RuntimeException("Cannot start {$command[0]}.");
        }
        $this->process = $process;
        $this->pid = $this->status()['pid'];
        stream_set_blocking($this->pipes[1], false);
    }

    public function __destruct()
    {
        $this->stop();
    }

    public function write(string $bytes): void
    {
        fwrite($this->pipes[0], $bytes);
    }

    public function closeInput(): void
    {
        if (is_resource($this->pipes[0] ?? null)) {
            fclose($this->pipes[0]);
        }
    }

    public function readLine(): ?string
    {
        return Wait::line($this->pipes[1]);
    }

    /** Waits for output and returns what has come. Not to be mixed with readLine(), which buffers. */
    public function read(): string
    {
        stream_set_read_buffer($this->pipes[1], 0);
        Wait::readable($this->pipes[1], 'output');
        $bytes = (string) fread($this->pipes[1], 1 << 16);

        return $bytes === '' ? throw new \RuntimeException("The output of process {$this->pid} ended.") : $bytes;
    }

    /** Ends the input and returns the rest of the output. */
    public function finish(): string
    {
        $this->closeInput();
        $output = '';
        while (($line = $this->readLine()) !== null) {
            $output .= $line;
        }

        return $output;
    }

    public function isRunning(): bool
    {
        return $this->exitCode === null && $this->status()['running'];
    }

    /** Waits for the end. As in a shell, death by a signal is 128 plus its number. */
    public function exitCode(): int
    {
        Wait::until("process {$this->pid} ends", fn(): bool => !$this->isRunning());

        return (int) $this->exitCode;
    }

    public function stop(): void
    {
        if (!$this->isRunning()) {
            return;
        }
        // A child that leads a process group takes its workers with it.
        posix_kill(posix_getpgid($this->pid) === $this->pid ? -$this->pid : $this->pid, SIGTERM);
        $this->exitCode();
    }

    public function isAsleep(): bool
    {
        return str_contains((string) file_get_contents("/proc/{$this->pid}/status"), "State:\tS");
    }

    /** A number from the kernel's status file, such as VmRSS (in KiB). */
    public function statistic(string $name): int
    {
        return Proc::statistic($this->pid, $name);
    }

    /** @return array{pid: int, running: bool} */
    private function status(): array
    {
        // PHP 8.2 reports the exit code only once.
        $status = proc_get_status($this->process);
        if (!$status['running']) {
            $this->exitCode ??= $status['signaled'] ? 128 + $status['termsig'] : $status['exitcode'];
        }

        return $status;
    }
}
