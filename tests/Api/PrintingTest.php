<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Serialized;

/** What a handler prints is logged, and never becomes part of a reply or of the page. */
final class PrintingTest extends ApiTestCase
{
    public static function printers(): iterable
    {
        return Route::cross(Route::cases(), [
            'echo' => [static fn() => print 'stray'],
            'php://output' => [static fn() => file_put_contents('php://output', 'stray')],
            'a buffer left open' => [static fn() => ob_start() && (print 'stray')],
            'a flush' => [static fn() => (print 'stray') && ob_flush()],
        ]);
    }

    /** @dataProvider printers */
    public function testOutputIsLogged(Route $route, \Closure $print): void
    {
        $this->expectOutputString('');
        $level = ob_get_level();

        self::assertSame(
            'ok',
            $this
                ->serve(static fn() => $print() ? 'ok' : 'failed', $route)
                ->callTool()
                ->text(),
        );
        self::assertMentions($this->log->text(), 'stray');
        self::assertSame($level, ob_get_level());
    }

    public function testADisplayedDeprecationIsLogged(): void
    {
        $this->iniSet('display_errors', '1');
        $this->iniSet('log_errors', '0');
        $this->iniSet('error_reporting', '-1');
        $client = $this->serve(static fn() => trigger_error('outdated', E_USER_DEPRECATED) ? 'ok' : 'failed');

        set_error_handler(null);
        $reply = $client->callTool();
        restore_error_handler();

        self::assertSame('ok', $reply->text());
        self::assertMentions($this->log->text(), 'outdated');
    }

    public function testAHandlersOwnBufferWorksAsUsual(): void
    {
        $client = $this->serve(static function (): string {
            ob_start();
            echo 'a rendered view';

            return ob_get_clean();
        });

        self::assertSame('a rendered view', $client->callTool()->text());
        self::assertSame([], $this->log->records);
    }

    public function testTheCallersOutputIsLeftAlone(): void
    {
        $this->expectOutputString('before, after');

        echo 'before, ';
        $this
            ->serve(static fn() => (print 'stray') ? throw new \Exception('failed') : null)
            ->callTool()
            ->internalError();
        echo 'after';

        self::assertMentions($this->log->text(), 'stray', 'failed');
    }

    public function testOutputFromASerializerIsLoggedToo(): void
    {
        $this->expectOutputString('');

        $this
            ->serve(static fn() => new Serialized(static fn() => ['printed' => print 'stray']))
            ->callTool()
            ->result();

        self::assertMentions($this->log->text(), 'stray');
    }
}
