<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Support\Php;

/** exit and fatal errors, in the middle of any callback or of the extension's own code, with and without the JIT. */
final class AbruptEndTest extends FuzzTestCase
{
    private const JIT = [
        '-d',
        'opcache.enable_cli=1',
        '-d',
        'opcache.jit_buffer_size=16M',
        '-d',
        'opcache.jit=function',
    ];

    public function testEndingTheScriptAnywhere(): void
    {
        $this->fuzz(
            6,
            function (): string {
                $seeds = array_map(fn(): string => (string) $this->random->random->nextInt(), range(1, 40));
                $settings = ['-derror_log=/dev/null', '-ddisplay_errors=0', ...$this->random->pick([[], self::JIT])];

                $output = Php::withExtension([
                    ...$settings,
                    dirname(__DIR__) . '/fixtures/abrupt-end.php',
                    $this->scratch,
                    ...$seeds,
                ])->cleanOutput();

                self::assertSame(count($seeds), preg_match_all('/^\d+ (0|3|255)$/m', $output, $codes), $output);

                return array_diff(['3', '255'], $codes[1]) === [] ? 'both kinds of end' : 'one kind of end';
            },
            'both kinds of end',
        );
    }
}
