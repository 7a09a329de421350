<?php

declare(strict_types=1);

namespace Petstack\Roxy;

/** The request that a handler is answering. Construct one to test a handler by itself. */
final class CallContext
{
    /**
     * @param string|null $sessionId Chosen or echoed by the client: it identifies nobody.
     * @param list<array<string, mixed>>|null $elicitationResults The forms that the user has filled in.
     * @param mixed $elicitationContext The context of the latest request for input.
     */
    public function __construct(
        public readonly ?string $sessionId = null,
        public readonly ?string $requestId = null,
        public readonly ?array $elicitationResults = null,
        public readonly mixed $elicitationContext = null,
        public readonly ?Principal $principal = null,
    ) {}

    public function hasElicitationResults(): bool {}

    /** @return array<string, mixed>|null */
    public function firstElicitationResult(): ?array {}

    /**
     * The answer to the ask named $key, or null if there is none yet: a form's fields, [] for a URL that
     * the user agreed to open, the sampled message (`role`, `content`, `model`), or the list of roots.
     *
     * @return array<mixed>|null
     */
    public function answer(string $key): ?array {}

    /** The same in every round of one call and in a replay of any of them. Use it as an idempotency key. */
    public function exchangeId(): string {}

    /** Reports progress if the client asked for it. A value that does not increase is dropped. */
    public function progress(float $progress, ?float $total = null, ?string $message = null): void {}

    /**
     * Sends a log message to the client, if it wants that level.
     *
     * @param 'debug'|'info'|'notice'|'warning'|'error'|'critical'|'alert'|'emergency' $level
     */
    public function log(string $level, mixed $data, ?string $logger = null): void {}

    /** Whether the client has given up on this call. Cheap enough to ask in a loop. */
    public function isCancelled(): bool {}

    /** Null for the roxy proxy's envelope. */
    public function protocolVersion(): ?string {}

    /** @return array<string, mixed>|null As the client reported it: never a basis for access. */
    public function clientInfo(): ?array {}

    /** @return array<string, mixed> */
    public function clientCapabilities(): array {}

    /** One HTTP request header, by its name in any case. */
    public function header(string $name): ?string {}

    /** @return array<string, string> By lower-case name. Empty on stdio and through handleRaw(). */
    public function headers(): array {}

    /** @return array<string, mixed> The request's `_meta`. */
    public function meta(): array {}

    /** @return array{traceparent?: string, tracestate?: string, baggage?: string} From `_meta`, else the headers. */
    public function traceContext(): array {}
}
