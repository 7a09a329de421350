<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Slow;

use Petstack\Roxy\Tests\Process\Support\Php;
use Petstack\Roxy\Tests\Process\Support\Workspace;
use PHPUnit\Framework\TestCase;

/**
 * The caches of schemas, templates and classes, and the store, shared by the threads of one process.
 *
 * @group threads
 */
final class ThreadTest extends TestCase
{
    private const THREADS = 8;

    private const REQUESTS = 400;

    public function testEveryThreadGetsRightReplies(): void
    {
        $workspace = new Workspace();
        mkdir("{$workspace->path}/app");
        $workspace->write(
            'app/Found.php',
            '<?php final class Found { #[Petstack\Roxy\Attribute\AsTool] public function discovered(): string { return "found"; } }',
        );
        $workspace->write('php.ini', implode("\n", [
            'zend_extension=opcache',
            'opcache.file_update_protection=0',
            'extension=' . Php::extension(),
            'error_log=/dev/null',
            'log_errors=1',
        ]));
        $prefix = escapeshellarg(dirname(PHP_BINARY, 2));
        [$folder, $fixtures] = array_map(escapeshellarg(...), [$workspace->path, __DIR__ . '/fixtures']);

        exec(
            "(cc {$fixtures}/threads.c $({$prefix}/bin/php-config --includes) -L{$prefix}/lib -Wl,-rpath,{$prefix}/lib -lphp -pthread -o {$folder}/threads"
            . " && PHPRC={$folder} ROXY_WORKSPACE={$folder} {$folder}/threads {$fixtures}/threaded.php "
            . self::THREADS
            . ' '
            . self::REQUESTS
            . ') 2>&1',
            $output,
            $status,
        );

        self::assertSame([0, []], [
            $status,
            array_values(preg_grep('/^$|Allowed memory size/', $output, PREG_GREP_INVERT)),
        ]);
        self::assertEquals(
            ['right' => (self::THREADS * self::REQUESTS) - 100, 'right granted' => 100],
            array_count_values($workspace->lines('results')),
        );
    }
}
