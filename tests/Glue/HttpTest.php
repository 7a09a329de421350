<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Glue;

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\GlueTestCase;
use Petstack\Roxy\Tests\Process\Support\Era;

/** What a mounted route does in both frameworks. */
final class HttpTest extends GlueTestCase
{
    /** @dataProvider frameworks */
    public function testTheUserIsThePrincipal(Framework $framework): void
    {
        $expected = $framework === Framework::Laravel
            ? ['user' => 'ada', 'id' => 'App\Models\User:1', 'scopes' => []]
            : ['user' => 'ada', 'id' => 'App\Security\UserProvider:ada', 'scopes' => ['ROLE_ADMIN', 'ROLE_STAFF']];

        self::assertSame($expected, self::data(self::site($framework)->client('ada')->call('whoami')));
    }

    /** @dataProvider frameworks */
    public function testACallerWithoutAGoodTokenIsChallenged(Framework $framework): void
    {
        foreach ([null, 'wrong'] as $token) {
            foreach (['application/json, text/event-stream', 'text/event-stream, application/json', null] as $accept) {
                $response = self::site($framework)->route($token)->send(self::LIST, ['Accept' => $accept]);

                self::assertSame(401, $response->status());
                self::assertStringStartsWith('Bearer', $response->header('www-authenticate'));
            }
        }
    }

    /** @dataProvider frameworks */
    public function testAPolicyOrVoterGuardsARecord(Framework $framework): void
    {
        $site = self::site($framework);

        self::assertSame(
            ['id' => 1, 'status' => 'paid'],
            self::data($site->client('ada')->call('find_order', ['id' => 1])),
        );
        self::assertSame(
            $framework === Framework::Laravel ? 'This action is unauthorized.' : 'Forbidden.',
            self::failure($site->client('bob')->call('find_order', ['id' => 1])),
        );
        self::assertSame(
            'Order 7 was not found.',
            self::failure($site->client('ada')->call('find_order', ['id' => 7])),
        );
    }

    /** @dataProvider frameworks */
    public function testAGateOrVoterGuardsADefinition(Framework $framework): void
    {
        [$ada, $bob] = array_map(self::site($framework)->client(...), ['ada', 'bob']);

        self::assertContains('refund', self::tools($ada));
        self::assertSame('ada has refunded order 1.', $ada->call('refund', ['id' => 1])->text());
        self::assertNotContains('refund', self::tools($bob));
        self::assertSame(403, $bob->call('refund', ['id' => 1])->reply()['error']['code']);
    }

    /** @dataProvider frameworks */
    public function testArgumentsArriveAsTheyWereSent(Framework $framework): void
    {
        $arguments = ['text' => '  ', 'counts' => new \stdClass(), 'note' => new \stdClass()];

        self::assertSame(
            '{"text":"  ","counts":{},"note":"none","shelf":"top"}',
            self::site($framework)->client('ada')->call('repeat', $arguments)->text(),
        );
    }

    /** @dataProvider frameworks */
    public function testAnInternalErrorGoesToTheLogAlone(Framework $framework): void
    {
        $site = self::site($framework);
        $error = $site->client('ada')->call('crash')->reply()['error'];

        self::assertSame(-32603, $error['code']);
        self::assertStringNotContainsString('fire', json_encode($error));
        self::assertMatchesRegularExpression(
            '/(production\.ERROR:|\[error\]) .*on fire.*reference/',
            $site->app->log(),
        );
    }

    /** @dataProvider frameworks */
    public function testProgressLeavesWhileTheHandlerRunsAsItsUser(Framework $framework): void
    {
        $site = self::site($framework);
        $call = $site->client('bob')->call(
            'report',
            ['until' => "{$site->root}/seen"],
            ['_meta' => ['progressToken' => 1]],
        );

        self::assertSame('notifications/progress', $call->next()['method']);
        $site->write('seen', '');
        self::assertSame('Reported to bob.', $call->text());
    }

    /** @dataProvider frameworks */
    public function testAQuestionIsAskedInEachEraWithItsStateInTheApplication(Framework $framework): void
    {
        $site = self::site($framework);
        foreach (Era::cases() as $era) {
            $reply = $site->client('ada', era: $era)->converse('confirm', [
                'elicitation/create' => ['action' => 'accept', 'content' => ['word' => 'yes']],
            ]);

            self::assertSame('ada said yes.', $reply['result']['content'][0]['text']);
        }
        $state =
            $site->root . ($framework === Framework::Laravel ? '/storage/app/roxy/default' : '/var/roxy/prod/default');
        self::assertFileExists("{$state}/store.sqlite");
        self::assertSame([], [...glob("{$state}/key-*"), ...glob("{$site->app->temporaryDirectory}/roxy-*")]);
    }

    /** @dataProvider frameworks */
    public function testTheServerSeesTheMethodAndTheOrigin(Framework $framework): void
    {
        $route = self::site($framework)->route('ada-token');

        self::assertSame(403, $route->send(self::LIST, ['Origin' => 'https://other.example'])->status());
        self::assertSame(415, $route->send(self::LIST, ['Content-Type' => 'text/plain'])->status());
        foreach (['GET', 'DELETE'] as $method) {
            self::assertStringContainsString('This is an MCP endpoint', $route->request($method)->body());
        }
    }
}
