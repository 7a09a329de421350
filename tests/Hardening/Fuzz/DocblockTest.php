<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Hardening\Support\RandomType;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/** A handler gets exactly the values that its docblock allows, and can return each of them under the same type. */
final class DocblockTest extends FuzzTestCase
{
    private const SYNTAX = [
        '<',
        '>',
        '{',
        '}',
        '(',
        ')',
        '[]',
        '|',
        '?',
        '&',
        ',',
        ':',
        "'",
        '...',
        '$',
        '@',
        "\n",
        'array',
        'mixed',
        'self',
        'int<5, 1>',
        'array<1|2, int>',
        'array{0?: int}',
        'never',
        '-',
    ];

    public function testDocblockTypes(): void
    {
        $this->fuzz(
            1000,
            function (): string {
                $type = RandomType::make($this->random, 3);
                if ($this->oneIn(3)) {
                    return $this->checkDamaged($type);
                }
                $result = "array{value: {$type->text}}";
                $server = $this->serverFor($type->text, $result, strictArguments: true);
                $repairing = $this->serverFor($type->text, $result);
                for ($attempt = 0; $attempt < 7; $attempt++) {
                    $value = Json::decodeObjects(Json::encode(
                        $attempt === 0 ? $type->sample : $this->mutator->value($type->sample, [$type->sample]),
                    ));
                    // In PHP, {} and {"0":1} are lists too, and a union need not tell which is meant.
                    if (str_contains($type->text, '|') && preg_match('/\{\}|\{"0"|\[\]/', Json::encode($value)) === 1) {
                        continue;
                    }
                    $reply = self::call($server, $value);
                    $case = "{$type->text}\n" . Json::encode($value) . "\n{$reply->body}";
                    if (!str_contains($reply->body, 'too large to be held exactly')) {
                        self::assertSame(($type->accepts)($value), self::succeeded($reply), $case);
                    }
                    if ($attempt === 0) {
                        self::assertEquals($value, Json::decodeObjects($reply->structuredJson())->value, $case);
                    }
                    $repaired = self::call($repairing, $value);
                    if (self::succeeded($repaired)) {
                        self::assertTrue(
                            ($type->accepts)(Json::decodeObjects($repaired->structuredJson())->value),
                            $case,
                        );
                    }
                }

                return 'checked';
            },
            'checked',
            'refused',
            'still a type',
        );
    }

    private function checkDamaged(RandomType $type): string
    {
        try {
            $server = $this->serverFor(str_replace('*/', '', $this->mutator->text($type->text, self::SYNTAX)), 'array');
        } catch (\InvalidArgumentException $refusal) {
            self::assertMentions($refusal->getMessage(), '$value');

            return 'refused';
        }
        self::assertCount(1, Route::Raw->deliver($server, Json::message('tools/list'))->result()['tools']);
        self::succeeded(self::call($server, $type->sample));

        return 'still a type';
    }

    /** Anything but success or a refusal of the arguments fails the test. */
    private static function succeeded(Reply $reply): bool
    {
        self::assertNull($reply->at('error'), $reply->body);
        self::assertStringNotContainsString('log reference', $reply->body);

        return $reply->at('result', 'isError') !== true;
    }

    private static function call(Server $server, mixed $value): Reply
    {
        return Route::Raw->deliver($server, Json::message('tools/call', [
            'name' => 'tool',
            'arguments' => ['value' => $value],
        ]));
    }

    private function serverFor(string $type, string $result, mixed ...$options): Server
    {
        $file = "{$this->scratch}/handler.php";
        file_put_contents(
            $file,
            "<?php return\n/**\n * @param {$type} \$value\n * @return {$result}\n */\n#[Petstack\\Roxy\\Attribute\\AsTool('tool')] static fn(mixed \$value): array => ['value' => \$value];",
        );
        try {
            return $this->server(...$options)->register(require $file);
        } finally {
            unlink($file);
        }
    }
}
