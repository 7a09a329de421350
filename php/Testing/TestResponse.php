<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

/** What a server answered to a TestClient. A failed assertion says what differs, and shows the reply. */
final class TestResponse
{
    /** The text of every block, with newlines between them. */
    public readonly string $text;

    /** A tool's structured content, a resource's JSON or a completion's values, the same in every revision. */
    public readonly mixed $data;

    /** The message of a tool's failure or of a protocol error. */
    public readonly ?string $error;

    /**
     * @param array<array-key, mixed> $reply The whole JSON-RPC message.
     * @param list<array<array-key, mixed>> $progress The params of each progress notification.
     * @param list<string> $questions The message of each elicitation.
     * @param \Closure(): self $replay
     *
     * @internal
     */
    public function __construct(
        public readonly array $reply,
        public readonly array $progress,
        public readonly array $questions,
        private readonly \Closure $replay,
    ) {
        $this->text = Reply::text($reply);
        $this->data = Reply::data($reply);
        $this->error = Reply::error($reply);
    }

    /** Sends the last request of the exchange again, as a client does when the reply was lost. */
    public function replay(): self
    {
        return ($this->replay)();
    }

    public function assertOk(): self
    {
        return $this->check($this->error === null ? null : "success, but it failed: {$this->error}");
    }

    public function assertText(string $text): self
    {
        return $this->assertOk()->check(Data::difference($text, $this->text, 'text'));
    }

    public function assertTextContains(string $part): self
    {
        return $this->assertOk()->check(Data::lack('the text', [$this->text], $part));
    }

    /**
     * @param mixed $expected Compared as JSON.
     * @param string $at A part of the data, such as `lines.0.sku`.
     */
    public function assertData(mixed $expected, string $at = ''): self
    {
        $path = rtrim("data.{$at}", characters: '.');

        return $this->assertOk()->check(Data::difference(
            json_decode(Data::show($expected), associative: true),
            Data::at($this->data, $at),
            $path,
        ));
    }

    /** @param int|null $code For a protocol error; a tool's failure has none. */
    public function assertError(string $containing = '', ?int $code = null): self
    {
        return $this->check(
            $this->error === null ? 'an error, but it succeeded' : Data::lack('the error', [$this->error], $containing),
        )->check($code === null ? null : Data::difference($code, Data::at($this->reply, 'error.code'), 'error.code'));
    }

    public function assertAsked(string $containing = ''): self
    {
        return $this->check(Data::lack('a question', $this->questions, $containing));
    }

    /** @param list<int|float> $values Every value that was reported, in order. */
    public function assertProgress(array $values): self
    {
        return $this->check(Data::difference($values, array_column($this->progress, 'progress'), 'progress'));
    }

    private function check(?string $expectation): self
    {
        $asked = $this->questions === [] ? '' : "\nThe server asked: " . Data::show($this->questions);
        Verdict::report(
            $expectation === null ? null : "Expected {$expectation}{$asked}\nThe reply: " . Data::show($this->reply),
        );

        return $this;
    }
}
