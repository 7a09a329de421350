<?php

declare(strict_types=1);

// Usage: php examples/demo.php PATH_OF_ROXY_SO
// Starts library.php on stdio, as an MCP client would, and shows what passes between them.

$command = [PHP_BINARY, '-d', "extension={$argv[1]}", __DIR__ . '/library.php'];
$pipes = [];
$server = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $pipes);

$calls = [
    'A tool call:' => ['query' => 'austen'],
    'Arguments that break the schema never reach the handler:' => ['query' => 'a'],
];
$id = 0;
foreach ($calls as $title => $arguments) {
    $params = ['name' => 'search_books', 'arguments' => $arguments];
    $request = json_encode([
        'jsonrpc' => '2.0',
        'id' => ++$id,
        'method' => 'tools/call',
        'params' => $params,
    ], JSON_UNESCAPED_SLASHES);
    fwrite($pipes[0], "{$request}\n");
    do {
        $reply = fgets($pipes[1]);
    } while ($reply === "\n");
    echo "\n{$title}\n--> {$request}\n<-- {$reply}";
}

echo "\nTo use it from an MCP client, give the client this command:\n", implode(' ', $command), "\n";
fclose($pipes[0]);
exit(proc_close($server));
