<?php

declare(strict_types=1);

// The mock issuer's script: it notes each request, and answers from the documents that the test wrote.

$workspace = getenv('ROXY_WORKSPACE');
file_put_contents("{$workspace}/requests", "{$_SERVER['REQUEST_URI']}\n", FILE_APPEND);
$document =
    json_decode(file_get_contents("{$workspace}/documents"), associative: true)[$_SERVER['REQUEST_URI']] ?? null;

header('Content-Type: application/json', response_code: $document === null ? 404 : 200);
echo json_encode($document);
