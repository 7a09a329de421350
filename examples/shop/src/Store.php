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
        CREATE TABLE IF NOT EXISTS notes (number INTEGER PRIMARY KEY REFERENCES orders, note TEXT);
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
    public function place(string $key, array $lines, Shipping $shipping, string $note): Order
    {
        $this->database->exec('BEGIN IMMEDIATE');
        try {
            $placed = $this->query('SELECT number FROM orders WHERE key = ?', $key);
            $number = $placed[0]['number'] ?? $this->insert($key, $lines, $shipping);
            $this->query('INSERT OR IGNORE INTO notes VALUES (?, ?)', $number, $note);
            $this->database->exec('COMMIT');
        } catch (\Throwable $failure) {
            $this->database->exec('ROLLBACK');

            throw $failure;
        }

        return $this->order($number);
    }

    /** @return list<Order> The newest first. */
    public function recentOrders(int $limit): array
    {
        $numbers = $this->query('SELECT number FROM orders ORDER BY number DESC LIMIT ?', $limit);

        return array_map($this->order(...), array_column($numbers, 'number'));
    }

    public function changeShipping(int $number, Shipping $shipping): Order
    {
        $this->query('UPDATE orders SET shipping = ? WHERE number = ?', $shipping->value, $number);

        return $this->order($number);
    }

    private function order(int $number): Order
    {
        $rows = $this->query('SELECT * FROM orders LEFT JOIN notes USING (number) WHERE number = ?', $number);
        $row = $rows[0] ?? throw new NotFoundException("There is no order {$number}.");
        $lines = $this->query('SELECT sku, quantity FROM lines WHERE number = ? ORDER BY rowid', $number);
        $lines = array_map(static fn(array $line): Line => new Line(...$line), $lines);

        return new Order($number, $lines, Shipping::from($row['shipping']), $row['total'], $row['note'] ?? '');
    }

    /**
     * @param list<Line> $lines
     * @return int The order's number.
     */
    private function insert(string $key, array $lines, Shipping $shipping): int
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

        return $number;
    }

    /** @return list<array<string, mixed>> */
    private function query(string $sql, string|int ...$values): array
    {
        $statement = $this->database->prepare($sql);
        $statement->execute($values);

        return $statement->fetchAll(\PDO::FETCH_ASSOC);
    }
}
