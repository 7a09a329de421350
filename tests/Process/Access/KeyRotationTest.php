<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access;

use Petstack\Roxy\Tests\Process\Access\Support\Bearer;
use Petstack\Roxy\Tests\Process\Access\Support\Door;
use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Access\SigningKey;
use PHPUnit\Framework\TestCase;

/** All the workers of an application share one copy of the issuer's keys. */
final class KeyRotationTest extends TestCase
{
    /** @dataProvider \Petstack\Roxy\Tests\Process\Access\Support\Door::pools */
    public function testAColdPoolFetchesOnceWhateverKeyIdsItIsShown(Door $door): void
    {
        $issuer = new Issuer();
        $server = $door->start(['oauth' => $issuer->settings()]);
        $unknown = static fn(int $number): string => SigningKey::named()->sign($issuer->claims(), [
            'kid' => "unknown-{$number}",
        ]);

        self::assertSame(array_fill(0, 20, 200), self::statuses($server, array_fill(0, 20, $issuer->token())));
        self::assertSame(1, $issuer->keyFetches());

        self::assertSame(array_fill(0, 50, 401), self::statuses($server, array_map($unknown, range(1, 50))));
        self::assertLessThanOrEqual(2, $issuer->keyFetches());
    }

    /** Both pools are in one test, since it has to sit out the ten seconds between two fetches. */
    public function testANewKeyIsLearnedAndAWithdrawnOneForgotten(): void
    {
        $next = SigningKey::named('next', 'ES256');
        $pools = [];
        foreach (Door::POOLS as $door) {
            $issuer = new Issuer();
            $server = $door->start(['oauth' => $issuer->settings()]);
            self::assertSame(array_fill(0, 20, 200), self::statuses($server, array_fill(0, 20, $issuer->token())));
            $issuer->publish($next);
            $pools[] = [$issuer, $server];
        }

        foreach ($pools as [$issuer, $server]) {
            $new = $issuer->token(key: $next);
            Wait::until('the new key is accepted', static function () use ($server, $new): bool {
                usleep(100_000);

                return self::statuses($server, [$new]) === [200];
            });

            self::assertSame(array_fill(0, 20, 200), self::statuses($server, array_fill(0, 20, $new)));
            // A token that has already passed is trusted for up to a minute more, so this is another.
            $withdrawn = $issuer->token(['sub' => 'guest']);
            self::assertSame(array_fill(0, 20, 401), self::statuses($server, array_fill(0, 20, $withdrawn)));
            self::assertSame(2, $issuer->keyFetches());
        }
    }

    /**
     * @param list<string> $tokens A call is made with each, all at once.
     * @return list<int>
     */
    private static function statuses(WebServer $server, array $tokens): array
    {
        $calls = array_map(static fn(#[\SensitiveParameter] string $token): Call => (new Bearer($server, $token))
            ->client()
            ->call('who_am_i'), $tokens);

        return array_map(static fn(Call $call): int => $call->inbox->status(), $calls);
    }
}
