<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;

final class DiscoverTest extends ApiTestCase
{
    private string $namespace;

    public function testOnlyFilesWithAMarkedClassAreRun(): void
    {
        $this->write(
            'Find',
            '/** Finds. */ #[AsTool] final class FindBook { function __invoke(): string { return "found"; } }',
        );
        $this->write(
            'script',
            'throw new \Exception("#[AsTool] ran"); class Plain { /* #[AsTool] */ function a() {} }',
        );
        $this->write('closure', 'throw new \Exception("ran"); return #[AsTool("c")] fn() => 1;');
        $client = new Client($this->server()->discover($this->scratch));

        self::assertSame(['find_book' => 'Finds.'], array_column($client->list('tools'), 'description', 'name'));
        self::assertSame('found', $client->callTool('find_book')->text());
    }

    public function testAnExplicitRegistrationWinsInEitherOrder(): void
    {
        $this->write('Tools', 'class Tools { #[AsTool] function tool() { return "discovered"; } }');
        $explicit = #[AsTool('tool')] static fn(): string => 'explicit';
        $used = $this->server()->discover($this->scratch)->discover($this->scratch);
        self::assertSame('discovered', (new Client($used))->callTool()->text());

        foreach ([
            $used->register($explicit),
            $this->server()->register($explicit)->discover($this->scratch),
            $this->server()->discover($this->scratch)->tool('tool', 'A tool', self::ANY_OBJECT, $explicit),
            $this->server()->tool('tool', 'A tool', self::ANY_OBJECT, $explicit)->discover($this->scratch),
        ] as $server) {
            self::assertSame('explicit', (new Client($server))->callTool()->text());
        }
    }

    public function testTwoDiscoveredClassesCannotShareAName(): void
    {
        $this->write('Both', 'class A { #[AsTool] function same() {} } class B { #[AsTool] function same() {} }');

        self::assertThrows(\InvalidArgumentException::class, $this->discover(...), 'A::same()', 'B::same()');
    }

    /**
     * @testWith ["#[\\Doctrine\\ORM\\Mapping\\Entity] class Data { function __construct(int $id) {} }", "ORM model"]
     *           ["class Data { function __construct(string $path) {} function __destruct() {} }", "destructor"]
     *           ["class Data extends \\ArrayObject {}", "class of PHP"]
     *           ["class Data { function __construct(\\Countable $service) {} }", "interface"]
     */
    public function testAnUnsafeClassIsNotData(string $class, string $cause): void
    {
        $this->write('Tools', "{$class} class Tools { #[AsTool] function save(Data \$record) {} }");

        self::assertThrows(\InvalidArgumentException::class, $this->discover(...), 'Tools::save()', '$record', $cause);
    }

    public function testAMissingDirectoryIsNamed(): void
    {
        self::assertThrows(
            \InvalidArgumentException::class,
            fn() => $this->server()->discover("{$this->scratch}/gone"),
            '/gone',
        );
    }

    private function discover(): void
    {
        $this->server()->discover($this->scratch);
    }

    private function write(string $name, string $code): void
    {
        $this->namespace ??= 'Discovered' . bin2hex(random_bytes(6));
        $header = "<?php namespace {$this->namespace}; use Petstack\\Roxy\\Attribute\\AsTool;";
        file_put_contents("{$this->scratch}/{$name}.php", "{$header} {$code}");
    }
}
