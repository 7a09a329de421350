<?php

declare(strict_types=1);

// A library's catalogue as an MCP server. The same file serves stdio and HTTP:
//   php -d extension=target/roxy.so examples/library.php
//   php -d extension=target/roxy.so -S 127.0.0.1:8080 examples/library.php

use Petstack\Roxy\Exception\NotFoundException;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

$books = [
    1 => ['id' => 1, 'title' => 'Emma', 'author' => 'Jane Austen', 'copies' => 2],
    2 => ['id' => 2, 'title' => 'Frankenstein', 'author' => 'Mary Shelley', 'copies' => 0],
    3 => ['id' => 3, 'title' => 'Persuasion', 'author' => 'Jane Austen', 'copies' => 1],
];

$server = new Server(name: 'library', instructions: 'Search for a book, then read book://{id} for its record.');

$server->tool(
    name: 'search_books',
    description: 'Finds books by title or author.',
    inputSchema: [
        'type' => 'object',
        'properties' => ['query' => ['type' => 'string', 'minLength' => 2]],
        'required' => ['query'],
    ],
    handler: static function (array $arguments) use ($books): Result {
        $matches = static fn(array $book): bool => (
            stripos("{$book['title']} {$book['author']}", $arguments['query']) !== false
        );
        $found = array_values(array_filter($books, $matches));

        return Result::text('Found: ' . implode(', ', array_column($found, 'title')))->withStructured([
            'books' => $found,
        ]);
    },
    annotations: ['readOnlyHint' => true],
);

$server->resourceTemplate(
    uriTemplate: 'book://{id}',
    name: 'book',
    handler: static fn(string $uri, array $variables): array => $books[$variables['id']] ?? throw new NotFoundException(
        "There is no {$uri}.",
    ),
    mimeType: 'application/json',
);

$server->run();
