<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use PHPUnit\Framework\Assert;

/** Reads server-sent events from the pieces that HttpResponse::writeBody() hands over. */
final class EventStream
{
    /** @var list<string> Requests and notifications. */
    public array $events = [];

    public string $response = '';

    private string $unread = '';

    /** A stream that never sends what a test waits for is hung up on at its next keep-alive. */
    private readonly int $deadline;

    /** @param (\Closure(array): mixed)|null $onEvent Gets each request or notification; false hangs up. */
    public function __construct(
        private readonly ?\Closure $onEvent = null,
    ) {
        $this->deadline = time() + 10;
    }

    public function receive(string $piece): bool
    {
        $blocks = preg_split('/\r?\n\r?\n/', $this->unread . $piece);
        $this->unread = array_pop($blocks);
        $open = time() < $this->deadline;
        foreach ($blocks as $block) {
            preg_match_all('/^data: ?(.+)$/m', $block, $lines);
            $open = ($lines[1] === [] || $this->accept(implode("\n", $lines[1]))) && $open;
        }

        return $open;
    }

    private function accept(string $json): bool
    {
        Assert::assertSame('', $this->response, 'The response must end the stream.');
        $message = Json::decode($json);
        if (!array_key_exists('method', $message)) {
            $this->response = $json;

            return true;
        }
        $this->events[] = $json;

        return $this->onEvent?->__invoke($message) !== false;
    }
}
