<?php

declare(strict_types=1);

namespace App\Repository;

use Doctrine\DBAL\Connection;

final class OrderRepository
{
    public function __construct(
        private readonly Connection $database,
    ) {}

    public function find(int $id): ?object
    {
        $row = $this->database->fetchAssociative('SELECT * FROM orders WHERE id = ?', [$id]);

        return $row === false ? null : (object) $row;
    }
}
