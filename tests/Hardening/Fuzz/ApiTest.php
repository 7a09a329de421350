<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Hardening\Support\Monkey;
use Petstack\Roxy\Tests\Support\Json;

/** However PHP code misuses the classes, it gets exceptions and valid replies, and other servers go on working. */
final class ApiTest extends FuzzTestCase
{
    public function testMisuse(): void
    {
        $this->iniSet('error_log', '/dev/null');
        $bystander = $this->serve(static fn(): string => 'fine');

        $this->fuzz(
            1000,
            function () use ($bystander): string {
                $level = ob_get_level();
                ob_start(static fn(): string => '');
                set_error_handler(static fn(): bool => true);
                $monkey = new Monkey($this->random, "{$this->scratch}/state", $this->log);
                $monkey->play();
                restore_error_handler();
                while (ob_get_level() > $level) {
                    ob_end_clean();
                }
                self::assertStringNotContainsString('a bug of its own', $this->log->text());
                foreach ($monkey->thrown as $thrown) {
                    self::assertStringNotContainsString(
                        'a bug of its own',
                        $thrown->getMessage(),
                        $thrown->getTraceAsString(),
                    );
                }
                array_map(Json::decode(...), array_filter($monkey->replies));
                self::assertStringContainsString(
                    '"fine"',
                    $bystander->send(Json::message('tools/call', ['name' => 'tool']))->body,
                );

                return count($monkey->thrown) > count($monkey->replies) ? 'mostly refused' : 'mostly answered';
            },
            'mostly refused',
            'mostly answered',
        );
    }
}
