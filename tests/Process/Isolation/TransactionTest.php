<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Isolation;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\EntryPoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\MariaDb;
use Petstack\Roxy\Tests\Process\Support\Script;
use Petstack\Roxy\Tests\Process\Support\Tasks;
use PHPUnit\Framework\TestCase;

/** A transaction that one call leaves open must not swallow what later calls write. */
final class TransactionTest extends TestCase
{
    private const PDO_SQLITE = 'new PDO("sqlite:$home/db")';
    private const PDO_MYSQL = 'new PDO("mysql:unix_socket=SOCKET;dbname=test")';
    private const MYSQLI = 'new mysqli(null, "", "", "test", socket: "SOCKET")';

    private static ?MariaDb $mariaDb = null;

    public static function tearDownAfterClass(): void
    {
        self::$mariaDb = null;
    }

    public static function transactions(): iterable
    {
        $ways = [
            'PDO' => [self::PDO_SQLITE, '$db->beginTransaction()'],
            'PDO, in SQL' => [self::PDO_SQLITE, '$db->exec("/* now */ begin immediate")'],
            'PDO, by a prepared statement' => [self::PDO_SQLITE, '$db->prepare("BEGIN")->execute()'],
            'a subclass of PDO' => [
                'new class("sqlite:$home/db") extends PDO { function rollBack(): bool { return false; } }',
                '$db->beginTransaction()',
            ],
            'SQLite3' => ['new SQLite3("$home/db")', '$db->exec("BEGIN")'],
            'PDO on MariaDB' => [self::PDO_MYSQL, '$db->query("START TRANSACTION")'],
            'mysqli' => [self::MYSQLI, '$db->begin_transaction()'],
            'mysqli, in SQL' => [self::MYSQLI, 'mysqli_query($db, "START TRANSACTION")'],
        ];
        foreach ($ways as $name => $way) {
            yield "{$name}, thrown under listen()" => [...$way, EntryPoint::Listen, 'throw new Exception()'];
            yield "{$name}, forgotten under listen()" => [...$way, EntryPoint::Listen, 'return "done"'];
            yield "{$name}, thrown on stdio" => [...$way, EntryPoint::Stdio, 'throw new Exception()'];
        }
        yield 'autocommit left off' => [self::MYSQLI, '$db->autocommit(false)', EntryPoint::Listen, 'return "done"'];
    }

    /** @dataProvider transactions */
    public function testItIsRolledBackAndLaterWritesAreSaved(
        string $connect,
        string $begin,
        EntryPoint $entry,
        string $end,
    ): void {
        $server = Script::start($entry, self::tools($connect, $begin, $end));
        $client = new Client($server, Era::Stateless);
        $client->call('create')->text();

        $client->call('begin')->reply();
        foreach (range(1, 20) as $_) {
            self::assertSame('saved', $client->call('insert')->text());
        }

        self::assertSame('20', $client->call('committed')->text());
        self::assertSame(
            1,
            substr_count($server->app->log(), 'The call of "begin" left a transaction open'),
            $server->app->log(),
        );
    }

    public function testAMessageOfABatchDoesNotJoinTheTransactionOfTheOneBefore(): void
    {
        $server = Script::listen(self::tools(self::PDO_SQLITE, '$db->beginTransaction()', 'throw new Exception()'));
        $call = static fn(string $tool): array => Era::Handshake->request($tool, 'tools/call', ['name' => $tool]);
        $server->send(Json::encode(array_map($call, ['create', 'begin', 'insert'])))->body();

        self::assertSame(
            '1',
            (new Client($server, Era::Stateless))
                ->call('committed')
                ->text(),
        );
    }

    public function testATaskThatFailsInATransactionDoesNotTakeTheNextWithIt(): void
    {
        $tasks = new Tasks(Script::listen(
            self::tools(self::PDO_SQLITE, '$db->beginTransaction()', 'throw new Exception()'),
            options: 'taskWorkers: 1',
        ));
        foreach (['create', 'begin', 'insert'] as $tool) {
            $tasks->await($tasks->start($tool));
        }

        self::assertSame('1', $tasks->text($tasks->start('committed')));
    }

    public function testOnStdioATransactionMayLastSeveralCalls(): void
    {
        $client = new Client(
            Script::stdio(self::tools(self::PDO_SQLITE, '$db->beginTransaction()', 'return "begun"') . <<<'PHP'
                $tool('fail', fn () => throw new Exception());
                $tool('commit', fn () => (string) $db->commit());
                PHP),
            Era::Stateless,
        );
        foreach (['create', 'begin', 'fail', 'insert', 'commit'] as $tool) {
            $client->call($tool)->reply();
        }

        self::assertSame('2', $client->call('committed')->text());
    }

    public static function connections(): iterable
    {
        return ['PDO' => [self::PDO_SQLITE], 'SQLite3' => ['new SQLite3("$home/db")'], 'mysqli' => [self::MYSQLI]];
    }

    /** @dataProvider connections */
    public function testOneThatIsCommittedCostsNoWorkerAndNoLogEntry(string $connect): void
    {
        $server = Script::listen(self::tools($connect, '$run("BEGIN")', '$run("COMMIT"); return (string) getmypid()'));
        $client = new Client($server, Era::Stateless);
        $client->call('create')->text();

        self::assertSame($client->call('begin')->text(), $client->call('begin')->text());
        self::assertSame('2', $client->call('committed')->text());
        self::assertStringNotContainsString(' left ', $server->app->log());
    }

    public function testLookingForATransactionUndoesNoWriteWhoseStatementIsStillOpen(): void
    {
        $client = new Client(Script::listen(<<<'PHP'
            $db = new PDO("sqlite:$home/db");
            $db->exec('CREATE TABLE IF NOT EXISTS log (id INTEGER PRIMARY KEY, call TEXT)');
            $insert = $db->prepare('INSERT INTO log (call) VALUES (1) RETURNING id');
            $tool('insert', fn () => (string) ($insert->execute() ? $insert->fetchColumn() : 0));
            PHP), Era::Stateless);

        self::assertSame(['1', '2', '3'], array_map(static fn() => $client->call('insert')->text(), [1, 2, 3]));
    }

    public function testASessionThatLocksByATransactionIsNoLeftover(): void
    {
        $server = Script::listen(<<<'PHP'
            session_save_path($home);
            session_set_save_handler(new class(new PDO("sqlite:$home/db")) extends SessionHandler {
                function __construct(private PDO $db) {}
                function read($id): string { $this->db->beginTransaction(); return parent::read($id); }
                function close(): bool { return $this->db->commit() && parent::close(); }
            });
            $tool('visit', fn () => (string) (session_start() ? getmypid() : 0));
            PHP);
        $client = new Client($server, Era::Stateless);

        self::assertSame($client->call('visit')->text(), $client->call('visit')->text(), $server->app->log());
    }

    public function testWithoutAutocommitAReadCostsNoWorkerButAnUnreadResultDoes(): void
    {
        $client = new Client(Script::listen(self::tools(self::MYSQLI, '', '') . <<<'PHP'
            $db->query('CREATE TABLE IF NOT EXISTS kept (n INT)');
            $db->autocommit(false);
            $tool('read', fn () => $db->query('SELECT * FROM kept') ? (string) getmypid() : '');
            $tool('abandon', fn () => ($GLOBALS['rows'] = $db->query('SELECT 1', MYSQLI_USE_RESULT)) ? 'left' : '');
            PHP), Era::Stateless);
        $first = $client->call('read')->text();

        self::assertSame($first, $client->call('read')->text());
        $client->call('abandon')->text();
        self::assertNotSame($first, $client->call('read')->text());
    }

    private static function tools(string $connect, string $begin, string $end): string
    {
        if (str_contains($connect, 'SOCKET')) {
            extension_loaded('mysqli') || self::markTestSkipped('This PHP has no driver for MariaDB.');
            $connect = str_replace('SOCKET', (self::$mariaDb ??= new MariaDb())->socket, $connect);
        }
        $table = uniqid('rows');

        return <<<PHP
            \$connect = fn () => {$connect};
            \$db = \$connect();
            \$run = fn (\$sql) => \$db instanceof mysqli ? \$db->query(\$sql) : \$db->exec(\$sql);
            \$tool('create', function () use (\$run) { \$run('CREATE TABLE {$table} (n INT)'); return 'created'; }, task: true);
            \$tool('begin', function () use (\$db, \$run) { {$begin}; \$run('INSERT INTO {$table} VALUES (0)'); {$end}; }, task: true);
            \$tool('insert', function () use (\$run) { \$run('INSERT INTO {$table} VALUES (1)'); return 'saved'; }, task: true);
            \$tool('committed', function () use (\$connect) {
                \$rows = (\$other = \$connect())->query('SELECT count(*) FROM {$table}');
                return (string) (\$other instanceof SQLite3 ? \$rows->fetchArray() : iterator_to_array(\$rows)[0])['count(*)'];
            }, task: true);
            PHP;
    }
}
