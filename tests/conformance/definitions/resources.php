<?php

declare(strict_types=1);

use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

return static fn(Server $server): Server => $server
    ->resource(
        'test://static-text',
        'static-text',
        static fn(): string => 'This is the content of the static text resource.',
        description: 'Text',
        mimeType: 'text/plain',
    )
    ->resource(
        'test://static-binary',
        'static-binary',
        static fn(): Result => Result::blob(require __DIR__ . '/pixel.php'),
        description: 'An image',
        mimeType: 'image/png',
    )
    ->resource(
        'test://watched-resource',
        'watched',
        static fn(): string => 'Watched',
        description: 'For subscribing to',
    )
    ->resourceTemplate(
        uriTemplate: 'test://template/{id}/data',
        name: 'template',
        handler: static fn(string $uri, array $variables): array => [
            'id' => $variables['id'],
            'templateTest' => true,
            'data' => "Data for ID: {$variables['id']}",
        ],
        description: 'Data by id',
        mimeType: 'application/json',
    );
