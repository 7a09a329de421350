<?php

declare(strict_types=1);

namespace Shop;

use Petstack\Roxy\Exception\InvalidRequestException;
use Petstack\Roxy\Exception\NotFoundException;

/** The shop's database. A client is shown the message of either exception. */
final class Store
{
    private const TABLES = <<<'SQL'
        CREATE TABLE IF NOT EXISTS products (sku TEXT PRIMARY KEY, name TEXT, priceCents INTEGER, stock INTEGER);
        CREATE TABLE IF NOT EXISTS orders (number INTEGER PRIMARY KEY, key TEXT UNIQUE, shipping TEXT, total INTEGER);
        CREATE TABLE IF NOT EXISTS lines (number INTEGER REFERENCES orders, sku TEXT, quantity INTEGER);
        INSERT OR IGNORE INTO products VALUES
            ('TEA-GREEN', 'Green tea', 450, 20), ('TEA-BLACK', 'Black tea', 400, 12), ('MUG', 'Stoneware mug', 900, 3);
        SQL;

    private readonly \PDO $database;

    public function __construct(string $file = ':memory:')
    {
        $this->database = new \PDO("sqlite:{$file}");
        $this->database->exec(self::TABLES);
    }

    /** @return list<Product> */
    public function search(string $words, int $limit): array
    {
        $sql = "SELECT * FROM products WHERE instr(lower(sku || ' ' || name), lower(?)) ORDER BY sku LIMIT ?";

        return array_map(static fn(array $row): Product => new Product(...$row), $this->query($sql, $words, $limit));
    }

    public function product(string $sku): Product
    {
        $rows = $this->query('SELECT * FROM products WHERE sku = ?', $sku);

        return new Product(...$rows[0] ?? throw new NotFoundException("There is no product {$sku}."));
    }

    /** @param list<Line> $lines */
    public function total(array $lines): int
    {
        return array_sum(array_map(
            fn(Line $line): int => $line->quantity * $this->product($line->sku)->priceCents,
            $lines,
        ));
    }

    /**
     * Places an order, or gives the one that was placed with this key.
     *
     * @param list<Line> $lines
     */
    public function place(string $key, array $lines, Shipping $shipping): Order
    {
        $this->database->exec('BEGIN IMMEDIATE');
        try {
            $placed = $this->query('SELECT number, total FROM orders WHERE key = ?', $key)[0] ?? $this->insert(
                $key,
                $lines,
                $shipping,
            );
            $this->database->exec('COMMIT');
        } catch (\Throwable $failure) {
            $this->database->exec('ROLLBACK');

            throw $failure;
        }

        return new Order($placed['number'], $lines, $shipping, $placed['total']);
    }

    /**
     * @param list<Line> $lines
     * @return array{number: int, total: int}
     */
    private function insert(string $key, array $lines, Shipping $shipping): array
    {
        $total = $this->total($lines);
        $this->query('INSERT INTO orders VALUES (NULL, ?, ?, ?)', $key, $shipping->value, $total);
        $number = (int) $this->database->lastInsertId();
        foreach ($lines as $line) {
            $stock = $this->product($line->sku)->stock;
            if ($stock < $line->quantity) {
                throw new InvalidRequestException("Only {$stock} of {$line->sku} are left.");
            }
            $this->query('UPDATE products SET stock = stock - ? WHERE sku = ?', $line->quantity, $line->sku);
            $this->query('INSERT INTO lines VALUES (?, ?, ?)', $number, $line->sku, $line->quantity);
        }

        return ['number' => $number, 'total' => $total];
    }

    /** @return list<array<string, mixed>> */
    private function query(string $sql, string|int ...$values): array
    {
        $statement = $this->database->prepare($sql);
        $statement->execute($values);

        return $statement->fetchAll(\PDO::FETCH_ASSOC);
    }
}
