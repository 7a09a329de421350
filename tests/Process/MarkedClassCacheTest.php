<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** What is derived from classes outlives a request, for as long as PHP runs the same code. */
final class MarkedClassCacheTest extends TestCase
{
    /** Each has a VERSION, which shows in the list of tools as `<class>_<version>`. */
    private const CLASSES = [
        'Tools' => 'class Tools extends Base { use Mixin; #[AsTool("Tools_VERSION")] function own(Data $data) {} }',
        'Base' => 'abstract class Base { #[AsTool("Base_VERSION")] function inherited() {} }',
        'Mixin' => 'trait Mixin { #[AsTool(Names::TOOL, "Mixin_VERSION")] function mixedIn() {} }',
        'Names' => 'class Names { const TOOL = "Names_VERSION"; }',
        'Data' => 'class Data { function __construct(Kind $Data_VERSION) {} }',
        'Kind' => 'enum Kind { case Kind_VERSION; }',
    ];

    private const EVERY_WORKER = WebServer::WORKERS * 2;

    private App $app;

    private Client $client;

    public static function policies(): iterable
    {
        yield 'opcache off' => [['opcache.enable' => '0'], null];
        yield 'checked on each request' => [['opcache.revalidate_freq' => '0'], null];
        yield 'invalidated' => [['opcache.validate_timestamps' => '0'], 'invalidate'];
        yield 'reset' => [['opcache.validate_timestamps' => '0'], 'reset'];
    }

    /** @dataProvider policies */
    public function testEveryWorkerSeesAChangeWhenPhpWould(array $ini, ?string $release): void
    {
        $this->start($ini);
        $added = ['Added' => 'class Added { #[AsTool("Added_VERSION")] function added() {} }'];
        foreach (self::CLASSES + $added as $class => $code) {
            $this->write($class, $code, version: 2);
            if ($release !== null) {
                $this->client->call($release, ['class' => $class])->result();
            }
            self::assertSame([true], $this->listsShow("{$class}_2"), $class);
        }

        unlink("{$this->app->workspace->path}/app/Added.php");
        if ($release !== null) {
            $this->client->call($release, ['class' => 'Added'])->result();
        }
        self::assertSame([false], $this->listsShow('Added_'));
    }

    public function testAWarmWorkerLoadsNoClassAndKeepsToOpcachesCopy(): void
    {
        $this->start(['opcache.validate_timestamps' => '0']);
        $loaded = fn(): string => $this->client->call('loaded')->text();
        Wait::until('the workers are warm', fn(): bool => $this->inEveryWorker($loaded) === ['']);

        $this->write('Data', self::CLASSES['Data'], version: 2);
        self::assertSame([true], $this->listsShow('Data_1'));
    }

    public function testAnEditIsSeenAfterTheInterval(): void
    {
        $this->start(['opcache.revalidate_freq' => '1']);
        $this->write('Kind', self::CLASSES['Kind'], version: 2);
        Wait::until('the edit shows', fn(): bool => $this->listsShow('Kind_2') === [true]);

        self::assertFalse(
            $this->client->call('Tools_1', ['data' => ['Data_1' => 'Kind_2']])->result()['isError'] ?? false,
        );
    }

    private function start(array $ini): void
    {
        $this->app = App::fixture(
            'marked',
            ini: $ini + ['opcache.enable' => '1', 'opcache.file_update_protection' => '0'],
        );
        mkdir("{$this->app->workspace->path}/app");
        foreach (self::CLASSES as $class => $code) {
            $this->write($class, $code, version: 1);
        }
        $this->client = new Client(WebServer::fastCgi($this->app), Era::Stateless);
        self::assertSame([true], $this->listsShow('Kind_1'));
    }

    private function write(string $class, string $code, int $version): void
    {
        $code = str_replace('VERSION', (string) $version, $code);
        $file = $this->app->workspace->write(
            "app/{$class}.php",
            "<?php use Petstack\\Roxy\\Attribute\\AsTool; {$code}",
        );
        // Opcache compares whole seconds.
        touch($file, 1_000_000_000 + $version);
    }

    /** @return list<bool> */
    private function listsShow(string $text): array
    {
        return $this->inEveryWorker(fn(): bool => str_contains(
            json_encode($this->client->request('tools/list')->result()),
            $text,
        ));
    }

    /** The distinct answers. */
    private function inEveryWorker(\Closure $ask): array
    {
        return array_values(array_unique(array_map(static fn(): mixed => $ask(), range(1, self::EVERY_WORKER))));
    }
}
