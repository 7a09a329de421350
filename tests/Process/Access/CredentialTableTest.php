<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Credential;
use Petstack\Roxy\Tests\Process\Access\Support\Door;
use Petstack\Roxy\Tests\Process\Support\Endpoint;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Access\Operation;
use Petstack\Roxy\Tests\Support\Json;
use PHPUnit\Framework\TestCase;

/**
 * Entry point × dialect × operation × credential. Only the good credential gets through.
 *
 * An entry point that sees no headers is sent the token all the same, and is given by its script the
 * principal that the credential proves, if any.
 */
final class CredentialTableTest extends TestCase
{
    public static function doorsAndDialects(): array
    {
        return Table::of(Door::cases(), [...Era::cases(), 'envelope' => null]);
    }

    /**
     * @dataProvider doorsAndDialects
     * @param Era|null $era Null for the envelope.
     */
    public function testOnlyTheGoodCredentialGetsThrough(Door $door, ?Era $era): void
    {
        $issuer = new Issuer();
        $app = $door->app(['oauth' => $issuer->settings(), 'subscriptions' => true, 'maxStreams' => 3]);
        $server = null;
        foreach (Credential::cases() as $credential) {
            $app->workspace->write('signed-in', Json::encode($door->seesHeaders() ? null : $credential->principal()));
            $server = $server === null || $door === Door::Stdio ? $door->open($app) : $server;
            $token = $credential->token($issuer);
            $headers = $token === null ? [] : ['Authorization' => "Bearer {$token}"];

            foreach ($door->operations($era) as $operation) {
                [$outcome, $status] = self::attempt($server, $era, $operation, $headers);
                $expected = $credential->outcomeOf($operation);
                $cell = "{$credential->value}, {$operation->value}";
                self::assertSame($expected, $outcome, "{$cell}\n{$app->log()}");
                self::assertSame(
                    is_int($expected) && $era !== null && $door->seesHeaders() ? $expected : 200,
                    $status,
                    $cell,
                );
            }
            self::assertSame(
                $credential === Credential::Good,
                $app->workspace->lines('opened') !== [],
                $credential->value,
            );
        }
    }

    /** @return array{int|string, int} An error's code or what became of the diary, and the HTTP status. */
    private static function attempt(Endpoint $server, ?Era $era, Operation $operation, array $headers): array
    {
        $message = $era?->request(1, ...$operation->request());
        $inbox = $era === null
            ? $server->send(Json::envelope(...$operation->request()), $headers)
            : $server->send(Json::encode($message), [...$era->headers($message), ...$headers]);
        $reply = $inbox->next();
        $isServed = $operation === Operation::Subscribe || str_contains(Json::encode($reply), 'diary');

        return [
            $reply['error']['code'] ?? ($isServed ? 'served' : 'left out'),
            $inbox instanceof HttpExchange ? $inbox->status() : 200,
        ];
    }
}
