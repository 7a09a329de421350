<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Bearer;
use Petstack\Roxy\Tests\Process\Access\Support\Door;
use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\HttpExchange;
use Petstack\Roxy\Tests\Process\Support\Json;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use PHPUnit\Framework\TestCase;

/** The statuses and headers of refusals survive each real server. PHP, for one, takes a challenge to mean 401. */
final class ChallengeTest extends TestCase
{
    public static function doors(): array
    {
        return Table::of(array_filter(Door::cases(), static fn(Door $door): bool => $door->seesHeaders()));
    }

    /** @dataProvider doors */
    public function testEachRefusalSaysWhatToDoNext(Door $door): void
    {
        $issuer = new Issuer();
        $server = $door->start(['oauth' => $issuer->settings(), 'rateLimit' => [1, 600]]);

        $missing = (new Client($server, Era::Stateless))->call('who_am_i')->inbox;
        self::assertSame(401, $missing->status());
        self::assertSame(1, preg_match(
            '~^Bearer .*resource_metadata="https://mcp.example.test(/[^"]+)"~',
            $missing->header('www-authenticate'),
            $match,
        ));

        $metadata = new HttpExchange($server->address, 'GET', ['Origin' => 'https://app.example'], '', $match[1]);
        self::assertSame('*', $metadata->header('access-control-allow-origin'));
        self::assertSame([$issuer->url], $metadata->next()['authorization_servers']);

        $client = (new Bearer($server, $issuer->token()))->client();
        $client->call('who_am_i')->result();
        $limited = $client->call('who_am_i');
        self::assertSame([429, (string) $limited->reply()['error']['data']['retryAfter']], [
            $limited->inbox->status(),
            $limited->inbox->header('retry-after'),
        ]);

        $denied = (new Bearer($server, $issuer->token(['sub' => 'guest'])))->client()->call('diary')->inbox;
        self::assertSame(403, $denied->status());
        self::assertStringContainsString('scope="diary"', $denied->header('www-authenticate'));

        $ping = Json::encode(Era::Handshake->request(1, 'ping'));
        $inQuery = new HttpExchange($server->address, 'POST', [], $ping, "/mcp?access_token={$issuer->token()}");
        self::assertSame(401, $inQuery->status());
    }
}
