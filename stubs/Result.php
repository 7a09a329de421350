<?php

declare(strict_types=1);

namespace Petstack\Roxy;

use Petstack\Roxy\Content\Content;

/**
 * What a handler answers: content, an error, or a request for input. Immutable.
 *
 * After a request for input the handler runs again from the top, with the answers and $context on its
 * CallContext. $context must be encodable as JSON, and comes back as json_decode($json, true) gives it.
 * If the user declines or cancels, the call ends with an error that says so.
 */
final class Result
{
    private function __construct() {}

    public static function text(string $text): Result {}

    public static function content(Content ...$content): Result {}

    /** The bytes of a binary resource. $mimeType defaults to the resource's own. */
    public static function blob(string $data, ?string $mimeType = null): Result {}

    public static function empty(): Result {}

    public static function error(int $code, string $message): Result {}

    /**
     * Asks the user to fill in a form.
     *
     * @param array<string, mixed> $schema An object with properties of primitive types.
     * @param string|null $key Names the answer, for CallContext::answer().
     */
    public static function elicit(string $message, array $schema, mixed $context = null, ?string $key = null): Result {}

    /** Asks the user to open a URL, for a step that must not pass through the client. */
    public static function elicitUrl(
        string $message,
        string $url,
        mixed $context = null,
        ?string $key = null,
    ): Result {}

    /**
     * Asks the client's model for a completion.
     *
     * @param string|list<Content|array<string, mixed>> $messages An array is sent as a message as it is.
     * @param array<string, mixed> $options Other params of sampling/createMessage, such as `temperature`.
     */
    public static function sample(
        string|array $messages,
        int $maxTokens,
        ?string $systemPrompt = null,
        array $options = [],
        mixed $context = null,
        ?string $key = null,
    ): Result {}

    /** Asks for the client's roots. */
    public static function roots(mixed $context = null, ?string $key = null): Result {}

    /**
     * Asks for several inputs in one round.
     *
     * @param array<Result> $asks Made by elicit(), elicitUrl(), sample() or roots(), with no context of
     *        their own. A string key names the answer.
     */
    public static function ask(array $asks, mixed $context = null): Result {}

    /** The with methods throw a LogicException on an error or a request for input. */
    public function withText(string $text): Result {}

    public function withResourceLink(
        string $uri,
        string $name,
        ?string $title = null,
        ?string $description = null,
        ?string $mimeType = null,
    ): Result {}

    public function withContent(Content $content): Result {}

    /** Attaches data, encoded as json_encode() would. A result with no content also gets it as text. */
    public function withStructured(mixed $data): Result {}

    /** @param array<string, mixed> $meta Sent as the result's `_meta`. */
    public function withMeta(array $meta): Result {}

    public function isError(): bool {}

    public function needsInput(): bool {}

    /** @return array<string, mixed> The result as a reply in the roxy proxy's envelope, with no seal. */
    public function toArray(): array {}
}
