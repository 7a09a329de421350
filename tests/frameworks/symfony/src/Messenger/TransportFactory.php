<?php

declare(strict_types=1);

namespace App\Messenger;

use Doctrine\DBAL\Connection as Database;
use Symfony\Component\Messenger\Bridge\Doctrine\Transport\Connection;
use Symfony\Component\Messenger\Bridge\Doctrine\Transport\DoctrineTransport;
use Symfony\Component\Messenger\Transport\Serialization\SerializerInterface;
use Symfony\Component\Messenger\Transport\TransportFactoryInterface;
use Symfony\Component\Messenger\Transport\TransportInterface;

/** Messenger's Doctrine transport, without DoctrineBundle. */
final class TransportFactory implements TransportFactoryInterface
{
    public function __construct(
        private readonly Database $database,
    ) {}

    public function createTransport(string $dsn, array $options, SerializerInterface $serializer): TransportInterface
    {
        return new DoctrineTransport(
            new Connection(Connection::buildConfiguration($dsn), $this->database),
            $serializer,
        );
    }

    public function supports(string $dsn, array $options): bool
    {
        return str_starts_with($dsn, 'doctrine://');
    }
}
