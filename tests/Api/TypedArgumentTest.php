<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Attribute\AsResourceTemplate;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Attribute\Inject;
use Petstack\Roxy\Attribute\Schema;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Exception\InvalidRequestException;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Route;
use Petstack\Roxy\Tests\Support\Typed\Colour;
use Petstack\Roxy\Tests\Support\Typed\Container;
use Petstack\Roxy\Tests\Support\Typed\Desk;
use Petstack\Roxy\Tests\Support\Typed\Everything;
use Petstack\Roxy\Tests\Support\Typed\Line;
use Petstack\Roxy\Tests\Support\Typed\RandomInstance;
use Petstack\Roxy\Tests\Support\Typed\Size;
use Petstack\Roxy\Tests\Support\Typed\Tree;

class TypedArgumentTest extends ApiTestCase
{
    public static function schemas(): iterable
    {
        yield 'scalars' => [
            #[AsTool('tool')] static fn(int $a, float|int $b, string $c = 'x') => null,
            '{"a":{"type":"integer"},"b":{"type":"number"},"c":{"type":"string","default":"x"}}',
            ['a', 'b'],
        ];
        yield 'nullables have one type' => [
            #[AsTool('tool')] static fn(?array $keywords, ?Colour $c = null) => null,
            '{"keywords":{"type":"array","items":{}},"c":{"type":"string","enum":["red","green"]}}',
        ];
        yield 'null apart from the default' => [
            #[AsTool('tool')] static fn(#[Schema(minimum: 1)] ?int $limit = 5) => null,
            '{"limit":{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}],"default":5}}',
        ];
        yield 'docblock' => [
            /**
             * @param non-empty-string $name The name.
             * @param array<string, Size> $sizes
             */
            #[AsTool('tool')] static fn(string $name = 'n', array $sizes = []) => null,
            '{"name":{"type":"string","minLength":1,"description":"The name.","default":"n"},"sizes":{"type":"object",
                "additionalProperties":{"type":"string","enum":["Small","Large"]},"default":{}}}',
        ];
        yield 'secrets' => [
            #[AsTool('tool')] static fn(#[\SensitiveParameter] string $pin = '1234') => null,
            '{"pin":{"type":"string","writeOnly":true}}',
        ];
        yield 'injected' => [#[AsTool('tool')] static fn(CallContext $context, ?\Countable $service) => null, '{}'];
    }

    /** @dataProvider schemas */
    public function testParametersGiveTheSchema(\Closure $tool, string $properties, array $required = []): void
    {
        $list = $this->client($tool)->request('tools/list');

        self::assertSameJson($properties, $list->jsonAt('result', 'tools', 0, 'inputSchema', 'properties'));
        self::assertSame($required, $list->at('result', 'tools', 0, 'inputSchema', 'required') ?? []);
    }

    /** @dataProvider dialects */
    public function testArgumentsArriveAsTheirTypes(Route $route): void
    {
        $tool =
            /** @param list<Line> $lines */ #[AsTool('tool')]
            function (
                array $lines,
                ?Colour $colour,
                \DateTimeInterface $at,
                Tree $tree = new Tree(9),
                float ...$rest,
            ): void {
                $this->received = [$lines, $colour, $at->format(DATE_RFC3339_EXTENDED), $tree, $rest];
            };
        $arguments = '{"at":"2024-02-29T10:00:00.5+02:00","toolCallId":"c1","colour":null,"rest":[1,2.5],
            "lines":[{"note":"n","sku":"ab","quantity":"3"},{"sku":"cd","colour":"red"}]}';
        (new Client($this->server()->register($tool), $route))
            ->callTool('tool', $arguments)
            ->result();

        $lines = [new Line('ab', 3, note: 'n'), new Line('cd', colour: Colour::Red)];
        self::assertEquals([$lines, null, '2024-02-29T10:00:00.500+02:00', new Tree(9), [1.0, 2.5]], $this->received);
    }

    public function testAUnionTakesTheMemberThatFits(): void
    {
        $client = $this->client(
            #[AsTool('tool')]
            static fn(Line|Tree|Colour|\DateTime|string|int|float $value): string => get_debug_type($value),
        );
        $cases = [
            '{"sku":"ab","quantity":2}' => Line::class,
            '{"weight":1}' => Tree::class,
            '"red"' => Colour::class,
            '"2026-01-01T00:00:00Z"' => 'DateTime',
            '"blue"' => 'string',
            '3' => 'int',
            '3.5' => 'float',
        ];
        foreach ($cases as $json => $type) {
            self::assertSame($type, $client->callTool('tool', "{\"value\":{$json}}")->text());
        }
    }

    public function testAMapKeepsKeysThatLookLikeAList(): void
    {
        $client = $this->client(
            /** @param array<string, int> $counts */ #[AsTool('tool')]
            static fn(array $counts): string => json_encode((object) $counts),
        );

        foreach (['{"0":1,"1":2}', '{}', '{"1":1,"a":2}'] as $counts) {
            self::assertSame($counts, $client->callTool('tool', "{\"counts\":{$counts}}")->text());
        }
    }

    /** @mago-expect lint:no-boolean-flag-parameter */
    public function testAKeyInAnotherSpellingReachesItsParameter(): void
    {
        $client = $this->client(#[AsTool('tool')]
        static fn(bool $dryRun = false, ?Line $firstLine = null): string => json_encode([$dryRun, $firstLine?->sku]));

        foreach (['dry_run', 'DryRun', 'dry-run', 'DRY_RUN', 'dryrun'] as $key) {
            self::assertSame(
                '[true,"ab"]',
                $client->callTool('tool', [$key => true, 'first_line' => ['SKU' => 'ab']])->text(),
            );
        }
        self::assertMentions($client->callTool('tool', ['dry_run' => true, 'dryRun' => false])->toolError(), 'dry_run');
        self::assertMentions(
            $client->callTool('tool', ['dry_run' => true, 'dry-run' => false])->toolError(),
            'ambiguous',
        );
    }

    public function testAnyOtherKeyIsRefusedWithTheNamesThatAreTaken(): void
    {
        $client = $this->client(#[AsTool('tool')] static fn(int $limit = 1, ?Line $line = null): string => 'ran');

        self::assertMentions($client->callTool('tool', ['max' => 5])->toolError(), 'max', 'limit', 'line');
        self::assertMentions(
            $client->callTool('tool', ['line' => ['sku' => 'ab', 'amount' => 2]])->toolError(),
            'line.amount',
            'quantity',
        );
        self::assertSame('ran', $client->callTool('tool', ['toolCallId' => 'c1', '_trace' => 1])->text());
    }

    public function testAFaultNamesItsPath(): void
    {
        $client = $this->client(
            /** @param list<array{on: \DateTimeImmutable, line?: Line}> $days */ #[AsTool('tool')]
            static fn(array $days = [], #[\SensitiveParameter] ?\DateTime $born = null) => self::fail('It ran.'),
        );
        $error = static fn(array $arguments): string => $client->callTool('tool', $arguments)->toolError();
        $day = ['on' => '2026-02-28'];

        self::assertMentions($error(['days' => [$day, ['on' => '2026-02-30']]]), 'days[1].on', '2026-02-30');
        self::assertMentions($error(['days' => [['on' => 'tomorrow']]]), 'days[0].on');
        $line = ['sku' => 'ab', 'colour' => 'blue'];
        self::assertMentions($error(['days' => [$day + ['line' => $line]]]), 'days[0].line.colour', 'green');
        self::assertMentions($error(['born' => '1990-02-30']), 'born');
        self::assertStringNotContainsString('1990', $error(['born' => '1990-02-30']));
    }

    public function testAClientCannotSupplyWhatIsInjected(): void
    {
        $tool =
            #[AsTool('tool')]
            static fn(
                \Countable $list,
                #[Inject]
                Line $line,
                #[Inject('region')]
                string $region,
                CallContext $context,
                ?\Stringable $absent = null,
            ): string => count($list) . " {$line->sku} {$region} {$context->requestId} " . get_debug_type($absent);
        $services = [\Countable::class => new \ArrayObject([1]), Line::class => new Line('own'), 'region' => 'eu'];
        $client = new Client($this->server(container: new Container($services))->register($tool));
        $forged = ['list' => [], 'line' => ['sku' => 'forged'], 'region' => 'us', 'context' => 1, 'absent' => 'x'];

        self::assertSame('1 own eu 1 null', $client->callTool()->text());
        self::assertMentions($client->callTool('tool', $forged)->toolError(), 'line: is not an allowed property');
    }

    public function testAnAttributeOfAFrameworkIsNeverLeftToTheClient(): void
    {
        $forgotten = #[AsTool('tool')] static fn(#[CurrentUser] Line $user) => null;
        $guarded = #[AsTool('tool'), IsGranted('ROLE_ADMIN')] static fn() => null;

        self::assertThrows(\InvalidArgumentException::class, fn() => $this->client($forgotten), 'CurrentUser');
        self::assertThrows(\InvalidArgumentException::class, fn() => $this->client($guarded), 'IsGranted');
    }

    public static function unsupported(): iterable
    {
        yield 'callable' => [#[AsTool('tool')] static fn(callable $bad) => null, 'callable'];
        yield 'object' => [#[AsTool('tool')] static fn(object $bad) => null, 'object'];
        yield 'reference' => [#[AsTool('tool')] static fn(int &$bad) => null, 'reference'];
        yield 'internal class' => [#[AsTool('tool')] static fn(\SplFileObject $bad) => null, '#[Inject]'];
        yield 'closure' => [#[AsTool('tool')] static fn(\Closure $bad) => null, 'Closure'];
        yield 'service' => [#[AsTool('tool')] static fn(Desk $bad) => null, 'no arguments'];
        yield 'interface as data' => [
            #[AsTool('tool')] static fn(\Psr\Log\LoggerInterface|int $bad) => null,
            'interface',
        ];
        yield 'no container' => [#[AsTool('tool')] static fn(\Countable $bad) => null, 'container'];
        yield 'unknown class' => [
            /** @param list<Missing> $bad */ #[AsTool('tool')] static fn(array $bad) => null,
            __NAMESPACE__ . '\Missing',
        ];
        yield 'widening' => [
            #[AsTool('tool')] static fn(#[Schema(keywords: ['type' => 'string'])] int $bad) => null,
            'type',
        ];
        yield 'no variable' => [#[AsResourceTemplate('app://{id}')] static fn(int $bad) => null, 'variable'];
    }

    /** @dataProvider unsupported */
    public function testAnUnsupportedParameterIsNamed(\Closure $source, string $cause): void
    {
        self::assertThrows(\InvalidArgumentException::class, fn() => $this->client($source), '$bad', $cause);
    }

    public function testADefinitionCanBeCalledDirectly(): void
    {
        $tool = $this
            ->client(#[AsTool('tool')] static fn(Line $line): string => $line->sku)
            ->server
            ->registry()
            ->tool('tool');

        self::assertEquals(Result::text('ab'), $tool->call(['line' => ['sku' => 'ab']], new CallContext()));
        $wrong = static fn() => $tool->call(['line' => ['sku' => 5]], new CallContext());
        self::assertThrows(InvalidRequestException::class, $wrong, 'line.sku');
    }

    /** The server checks each result against the output schema, so a success shows that it matches. */
    public function testWhatIsValidHydratesAndComesBackValid(): void
    {
        $client = $this->client(
            #[AsTool('tool')] static fn(Everything $all): Everything => $all,
            strictArguments: true,
        );
        [$tool] = $client->list('tools');
        $instances = new RandomInstance(new \Random\Randomizer(new \Random\Engine\Mt19937(4)), $tool['inputSchema']);
        self::assertSame(['lines', 'map', 'mixture', 'when', 'limit'], $tool['outputSchema']['required']);

        for ($round = 0; $round < 300; $round++) {
            $sent = $instances->of($tool['inputSchema']);
            $data = $client
                ->callTool('tool', json_encode($sent, JSON_PRESERVE_ZERO_FRACTION))
                ->result()['structuredContent'];

            self::assertEquals($sent->all->when, $data['when']);
            self::assertSame(array_column($sent->all->lines, 'sku'), array_column($data['lines'], 'sku'));
            self::assertSame(array_keys((array) $sent->all->map), array_keys($data['map']));
        }
    }

    public function testAGuardOnTheClassOfAnyHandlerIsRefused(): void
    {
        $guarded = new
            #[IsGranted('ROLE_ADMIN')]
            class {
                public function __invoke(): void {}
            };

        foreach ([$guarded, [$guarded, '__invoke'], $guarded->__invoke(...)] as $handler) {
            self::assertThrows(\InvalidArgumentException::class, fn() => $this->serve($handler), 'IsGranted');
        }
    }

    private function client(\Closure $source, mixed ...$options): Client
    {
        return new Client($this->server(...$options)->register($source));
    }
}
