<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue\Support;

use Petstack\Roxy\Tests\Process\Support\Call;
use Petstack\Roxy\Tests\Process\Support\Client;
use PHPUnit\Framework\TestCase;

abstract class GlueTestCase extends TestCase
{
    protected const LIST = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}';

    /** @var array<string, Site> */
    private static array $sites = [];

    public static function frameworks(): iterable
    {
        foreach (Framework::cases() as $framework) {
            yield $framework->name => [$framework];
        }
    }

    /** The application with no configuration, shared by the tests that leave it as it is. */
    protected static function site(Framework $framework): Site
    {
        return self::$sites[$framework->value] ??= new Site($framework);
    }

    /** @return list<string> The arguments of roxy:stdio for a user. The Laravel application has several routes. */
    protected static function as(Framework $framework, ?string $user): array
    {
        return match (true) {
            $framework === Framework::Symfony => $user === null ? [] : ["--user={$user}"],
            $user === null => ['--url=/mcp/public-stateless'],
            default => ['--url=/api/mcp', '--user=' . ['ada' => 1, 'bob' => 2][$user]],
        };
    }

    protected static function data(Call $call): array
    {
        return json_decode($call->text(), associative: true);
    }

    /** The text of a tool's failure. */
    protected static function failure(Call $call): string
    {
        $result = $call->result();
        self::assertTrue($result['isError'] ?? false, json_encode($result));

        return $result['content'][0]['text'];
    }

    /** @return list<string> */
    protected static function tools(Client $client): array
    {
        return array_column($client->request('tools/list')->result()['tools'], 'name');
    }

    protected static function assertFails(string $message, \Closure $work): void
    {
        try {
            $work();
        } catch (\RuntimeException $failure) {
            // Consoles wrap their messages.
            self::assertStringContainsString(
                preg_replace('/\s/', '', $message),
                preg_replace('/\s/', '', $failure->getMessage()),
            );

            return;
        }
        self::fail('It succeeded.');
    }
}
