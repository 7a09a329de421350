<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** A handler that exits, or runs out of time or memory. */
final class FatalErrorTest extends TestCase
{
    private const INI = ['memory_limit' => '32M'];
    private const EXIT_CODES = ['exit' => 3, 'exhaust_time' => 255, 'exhaust_memory' => 255];

    /** @dataProvider faultsWhereRoxyAnswers */
    public function testTheCallGetsAnErrorWithItsId(EntryPoint $entry, string $tool): void
    {
        // With errors displayed, PHP prints its message where the reply goes.
        $client = new Client($entry->start(ini: [...self::INI, 'display_errors' => '1']), Era::Stateless);

        self::assertSame(-32603, $client->call($tool)->reply()['error']['code']);
        self::assertSame('next', $client->call('echo', ['text' => 'next'])->text());
    }

    public static function faultsWhereRoxyAnswers(): array
    {
        return Table::of(EntryPoint::STREAMING, array_keys(self::EXIT_CODES));
    }

    /** @dataProvider timeouts */
    public function testCallTimeoutEndsAHandlerThatIsBusyOrBlocked(EntryPoint $entry, Era $era, string $tool): void
    {
        $client = new Client($entry->start(['callTimeout' => 0.3]), $era);
        $error = $client->call($tool)->reply()['error'];

        self::assertSame(-32603, $error['code']);
        self::assertStringContainsString('callTimeout', $error['message']);
        self::assertSame('next', $client->call('echo', ['text' => 'next'])->text());
    }

    public static function timeouts(): array
    {
        return [
            ...Table::of(EntryPoint::SUPERVISED, [Era::Stateless], ['exhaust_time']),
            ...Table::of(EntryPoint::SUPERVISED, [Era::Handshake], ['block']),
        ];
    }

    /** @dataProvider quickFaults */
    public function testOnStdioTheSessionAndPendingRequestsSurvive(string $tool): void
    {
        $client = new Client(EntryPoint::Stdio->start(ini: self::INI), Era::Handshake);
        $fatal = $client->call($tool);
        $pending = $client->call('greet');

        self::assertSame(-32603, $fatal->reply()['error']['code']);
        // Only a server that remembers the handshake knows that this client can be asked.
        self::assertSame('elicitation/create', $pending->next()['method']);
    }

    /** @dataProvider quickFaultsInPools */
    public function testAnEnvelopeGetsItsErrorWithStatus200(EntryPoint $entry, string $tool): void
    {
        $server = $entry->start(ini: self::INI);
        $response = $server->send(Json::encode(['request_id' => 'r', 'type' => 'call_tool', 'name' => $tool]));

        self::assertSame([200, 500], [$response->status(), $response->next()['error']['code']]);
    }

    public static function quickFaultsInPools(): array
    {
        return Table::of([EntryPoint::FastCgi, EntryPoint::Listen], ['exit', 'exhaust_memory']);
    }

    public static function quickFaults(): array
    {
        return Table::of(['exit', 'exhaust_memory']);
    }

    /** @dataProvider faults */
    public function testUnderHandleRawItPropagatesAndShutdownFunctionsRun(string $tool): void
    {
        $app = App::fixture('handle-raw', ini: self::INI);
        $process = $app->runCli();
        $process->write(Json::encode(Era::Stateless->request(1, 'tools/call', ['name' => $tool])));
        $output = $process->finish();

        self::assertStringEndsWith("shutdown function ran\n", $output);
        self::assertStringNotContainsString('handleRaw returned', $output);
        self::assertSame(self::EXIT_CODES[$tool], $process->exitCode());
    }

    public static function faults(): array
    {
        return Table::of(array_keys(self::EXIT_CODES));
    }

    public function testUnderHandleRawEveryWorkerGoesOnServing(): void
    {
        $server = EntryPoint::Controller->start(ini: self::INI);
        $client = new Client($server, Era::Stateless);
        for ($round = 0; $round < (WebServer::WORKERS * 2); $round++) {
            self::assertSame(500, $client->call('exhaust_memory')->inbox->status());
            self::assertSame('next', $client->call('echo', ['text' => 'next'])->text());
        }
    }
}
