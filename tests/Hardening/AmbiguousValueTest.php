<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening;

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;

/** Values that JSON and PHP do not tell apart in the same way. */
final class AmbiguousValueTest extends ApiTestCase
{
    public function testMinusZeroIsAnIntegerUnlessItHasAFraction(): void
    {
        $this->serveSchema([])->callTool('tool', '{"value":[-0,"-0",-0.0,-0e0,-0]}');

        self::assertSame('[0,"-0",-0.0,-0.0,0]', json_encode($this->received[0]['value'], JSON_PRESERVE_ZERO_FRACTION));
    }

    public function testAUnionTakesAnotherMemberForWhatOnlyItsSchemaAllows(): void
    {
        $client = new Client($this->server()->register(
            /** @param list<\DateTimeImmutable>|list<string>|list<int>|list<float> $value */
            #[AsTool('tool')] static fn(array $value): string => get_debug_type($value[0]),
        ));
        $typeOf = static fn(mixed $item): string => $client->callTool('tool', ['value' => [$item]])->text();

        self::assertSame(
            [\DateTimeImmutable::class, 'string', 'int', 'float'],
            array_map($typeOf, ['2026-01-31', 'soon', 1, 1.5e300]),
        );
    }

    public function testAnEmptyArrayIsAnObjectWhereNoArrayMayBeEmpty(): void
    {
        $server = $this->server()->register(
            /** @return array{value: array{int, int}|array<string, int>} */
            #[AsTool('tool')] static fn(): array => ['value' => []],
        );

        self::assertSame('{"value":{}}', (new Client($server))->callTool()->structuredJson());
    }
}
