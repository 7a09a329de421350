<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support;

use Petstack\Roxy\Server;
use Petstack\Roxy\Transport\Transport;

final class MemoryTransport implements Transport
{
    /** @var \WeakMap<Server, self>|null */
    private static ?\WeakMap $byServer = null;

    /** @var list<string> */
    public array $written = [];

    public function __construct(
        public string $message = '',
    ) {}

    /** A server whose run() can be driven by exchange(). */
    public static function server(mixed ...$options): Server
    {
        $transport = new self();
        $server = new Server($transport, ...$options);
        self::$byServer ??= new \WeakMap();
        self::$byServer[$server] = $transport;

        return $server;
    }

    public static function exchange(Server $server, string $message): string
    {
        $transport = self::$byServer[$server];
        $transport->message = $message;
        $server->run();

        return implode('', array_splice($transport->written, 0));
    }

    public function read(): string
    {
        return $this->message;
    }

    public function write(string $data): void
    {
        $this->written[] = $data;
    }
}
