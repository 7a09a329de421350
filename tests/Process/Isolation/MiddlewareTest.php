<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Isolation;

use Petstack\Roxy\Tests\Process\Support\Client;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\FastCgi;
use Petstack\Roxy\Tests\Process\Support\Script;
use Petstack\Roxy\Tests\Process\Support\Table;
use Petstack\Roxy\Tests\Process\Support\Wait;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use PHPUnit\Framework\TestCase;

/** handleHttp() in a controller, under a web server, within middleware of the application's own. */
final class MiddlewareTest extends TestCase
{
    private const PROGRESS = ['_meta' => ['progressToken' => 1]];

    private const TOOLS = <<<'PHP'
        $tool('quiet', fn () => $GLOBALS['tenant']);
        $tool('ask', function (array $arguments, CallContext $context) use ($home) {
            if (!$context->hasElicitationResults()) {
                return Result::elicit('Sure?', ['type' => 'object']);
            }
            $context->progress(1);
            for (; !file_exists("$home/go"); usleep(2000));
            return $GLOBALS['tenant'];
        });
        $tool('report', function (array $arguments, CallContext $context) use ($home) {
            $context->progress(1);
            for (; !file_exists("$home/go") && !$context->isCancelled(); usleep(2000));
            return ($arguments['exits'] ?? false) ? exit() : $GLOBALS['tenant'];
        });
        PHP;

    private const CONTROLLER = <<<'PHP'
        $tenant = 'acme';
        try {
            $response = $server->handleHttp(new HttpRequest('POST', getallheaders(), file_get_contents('php://input')));
        } finally {
            $tenant = 'nobody';
            touch("$home/left");
        }
        headers_sent() && throw new RuntimeException('Emitters refuse to work now.');
        header('X-Middleware: yes');
        $response->send();
        PHP;

    public static function servers(): array
    {
        return Table::of(['nginx' => WebServer::fastCgi(...), 'php -S' => WebServer::builtIn(...)], Era::cases());
    }

    /** @dataProvider servers */
    public function testProgressIsLiveAndTheHandlerIsStillInside(\Closure $serve, Era $era): void
    {
        $server = $serve(Script::app(self::TOOLS, self::CONTROLLER));
        $client = new Client($server, $era);

        $quiet = $client->call('quiet', params: self::PROGRESS);
        self::assertSame(['yes', 'acme'], [$quiet->inbox->header('x-middleware'), $quiet->text()]);

        $call = $client->call('report', params: self::PROGRESS);
        self::assertSame('notifications/progress', $call->next()['method']);
        $server->app->workspace->write('go', '');
        self::assertSame('acme', $call->text());
        self::assertNull($call->inbox->next());
        self::assertStringContainsString('ended', json_encode([
            ($call = $client->call('report', ['exits' => true], self::PROGRESS))->next(),
            $call->reply(),
        ]));
        self::assertStringNotContainsString('PHP ', preg_replace('/.*Development Server.*/', '', $server->app->log()));
    }

    public function testAnAnswerIsAcceptedWhileItsRoundStillRunsAndReports(): void
    {
        $app = Script::app(self::TOOLS, self::CONTROLLER);
        $server = FastCgi::fpm() === null ? WebServer::builtIn($app) : WebServer::fastCgi($app);
        $client = new Client($server, Era::Handshake);
        $call = $client->call('ask', params: self::PROGRESS);

        $client->deliver(['id' => $call->next()['id'], 'result' => ['action' => 'accept']]);
        self::assertSame('notifications/progress', $call->next()['method']);
        $server->app->workspace->write('go', '');
        self::assertSame('acme', $call->text());
    }

    public function testHangingUpCancelsTheCallAndTheMiddlewareStillEnds(): void
    {
        $server = WebServer::fastCgi(Script::app(self::TOOLS, self::CONTROLLER));
        $client = new Client($server, Era::Stateless);
        $call = $client->call('report', params: self::PROGRESS);
        $call->next();
        self::assertFileDoesNotExist("{$server->app->workspace->path}/left");

        $client->cancel($call);

        Wait::until('the middleware ends', static fn(): bool => file_exists("{$server->app->workspace->path}/left"));
    }
}
