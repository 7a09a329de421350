<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Petstack\Roxy\Server;

/** One way to reach a server: a revision or the proxy's envelope, through an entry point. */
enum Route: string
{
    case Raw = '2026-07-28 handleRaw';
    case Http = '2026-07-28 handleHttp';
    case Run = '2026-07-28 run';
    case HandshakeRaw = '2025-11-25 handleRaw';
    case HandshakeHttp = '2025-11-25 handleHttp';
    case HandshakeRun = '2025-11-25 run';
    case June2025 = '2025-06-18 handleHttp';
    case March2025 = '2025-03-26 handleHttp';
    case November2024 = '2024-11-05 handleHttp';
    case EnvelopeRaw = 'envelope handleRaw';
    case EnvelopeHttp = 'envelope handleHttp';
    case EnvelopeRun = 'envelope run';

    public const STATELESS = '2026-07-28';

    /** One route for each dialect, for long tables whose subject is the same at every entry point. */
    public const DIALECTS = [self::Raw, self::HandshakeHttp, self::EnvelopeRun];

    public const HANDSHAKES = [self::HandshakeHttp, self::June2025, self::March2025, self::November2024];

    public const REVISIONS = [self::Http, ...self::HANDSHAKES];

    public const MCP = [self::Raw, self::Run, self::HandshakeRaw, self::HandshakeRun, ...self::REVISIONS];

    /**
     * A data provider's rows: each case through each route.
     *
     * @param list<Route> $routes
     * @param array<string, list<mixed>> $cases
     */
    public static function cross(array $routes, array $cases = ['' => []]): iterable
    {
        foreach ($routes as $route) {
            foreach ($cases as $name => $case) {
                yield ltrim("{$name}, {$route->value}", ', ') => [$route, ...$case];
            }
        }
    }

    /** Null for the envelope. */
    public function revision(): ?string
    {
        return $this->isEnvelope() ? null : substr($this->value, 0, 10);
    }

    public function since(string $revision): bool
    {
        return !$this->isEnvelope() && $this->revision() >= $revision;
    }

    public function isStateless(): bool
    {
        return $this->revision() === self::STATELESS;
    }

    public function isEnvelope(): bool
    {
        return str_starts_with($this->value, 'envelope');
    }

    public function isHttp(): bool
    {
        return str_ends_with($this->value, 'handleHttp');
    }

    /**
     * @param array<string, string|null> $headers Used by handleHttp alone.
     * @param (\Closure(array): mixed)|null $onEvent Gets each message of a stream; false hangs up.
     */
    public function deliver(Server $server, string $body, array $headers = [], ?\Closure $onEvent = null): Reply
    {
        if ($this->isHttp()) {
            return Reply::read($server->handleHttp(Http::post($body, $headers)), $onEvent);
        }
        if (str_ends_with($this->value, 'handleRaw')) {
            return new Reply($server->handleRaw($body));
        }

        return new Reply(MemoryTransport::exchange($server, $body));
    }
}
