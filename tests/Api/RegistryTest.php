<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Prompt;
use Petstack\Roxy\Resource;
use Petstack\Roxy\ResourceTemplate;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tool;

final class RegistryTest extends ApiTestCase
{
    public static function kinds(): array
    {
        $run = static fn() => 'ok';

        return [
            'tools' => ['tool', static fn(string $key) => new Tool($key, 'A tool', [], $run), '%s'],
            'prompts' => ['prompt', static fn(string $key) => new Prompt($key, $run), '%s'],
            'resources' => ['resource', static fn(string $key) => new Resource($key, $key, $run), 'app://%s'],
            'templates' => [
                'resourceTemplate',
                static fn(string $key) => new ResourceTemplate($key, $key, $run),
                'app://%s/{id}',
            ],
        ];
    }

    /** @dataProvider kinds */
    public function testTheRegistryAndTheListFollowAdditionsAndRemovals(
        string $kind,
        \Closure $define,
        string $keyFormat,
    ): void {
        // A name of digits would become an integer as the key of a PHP array.
        $keys = array_map(static fn(string $name): string => sprintf($keyFormat, $name), ['b', '42', 'a']);
        [$first, $second, $third] = array_map($define, $keys);
        $client = new Client($this->server());
        $registry = $client->server->registry();
        [$add, $remove] = [
            [$client->server, 'add' . ucfirst($kind)],
            [$client->server, 'remove' . ucfirst($kind)],
        ];
        $listed = static fn(): array => array_column($client->list("{$kind}s"), 'name');

        self::assertSame([[], []], [$registry->{"{$kind}s"}(), $listed()]);

        array_map($add, [$first, $second, $third]);
        self::assertSame([[$first, $second, $third], $keys], [$registry->{"{$kind}s"}(), $listed()]);
        self::assertSame($second, $registry->{$kind}($keys[1]));

        self::assertSame($client->server, $remove($keys[1]));
        $remove($keys[1]);
        self::assertNull($registry->{$kind}($keys[1]));
        self::assertSame([$keys[0], $keys[2]], $listed());

        $add($second);
        self::assertSame([$first, $third, $second], $registry->{"{$kind}s"}());
    }

    public function testAReplacedToolIsCheckedAgainstItsNewSchema(): void
    {
        $client = $this->serveSchema(self::holding(['type' => 'string']));
        $client->callTool('tool', ['value' => 'a'])->result();

        $client->server->removeTool('tool')->tool(
            'tool',
            'A tool',
            self::holding(['type' => 'integer']),
            static fn() => 'new',
        );

        $client->callTool('tool', ['value' => 'a'])->toolError();
        self::assertSame('new', $client->callTool('tool', ['value' => 1])->text());
    }

    public function testARemovedTemplateNoLongerMatches(): void
    {
        $client = new Client(
            $this
                ->server()
                ->resourceTemplate('app://{id}', 'first', static fn() => 'first')
                ->resourceTemplate('app://{+path}', 'second', static fn() => 'second'),
        );
        self::assertSame('first', $client->readResource('app://a')->text());

        $client->server->removeResourceTemplate('app://{id}');

        self::assertSame('second', $client->readResource('app://a')->text());
    }

    public function testOneDefinitionServesSeveralServers(): void
    {
        $tool = new Tool('tool', 'A tool', [], static fn() => 'shared');
        $server = $this->server()->addTool($tool);
        $this->server()->addTool($tool)->removeTool('tool');

        self::assertSame('shared', (new Client($server))->callTool()->text());
    }

    public function testARegistryOutlivesTheVariableOfItsServer(): void
    {
        $registry = (new Server())
            ->tool('tool', 'A tool', [], static fn() => null)
            ->registry();
        gc_collect_cycles();

        self::assertSame('A tool', $registry->tool('tool')->description);
    }
}
