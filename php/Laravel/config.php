<?php

declare(strict_types=1);

return [
    'servers' => [
        // Mount it with Route::mcp('/mcp'), and any other with Route::mcp('/mcp/admin', 'admin').
        // Each also takes the options of Petstack\Roxy\Server in snake case, such as 'instructions'.
        'default' => [
            'name' => env('APP_NAME'),

            // The folders and classes that hold its tools, resources and prompts.
            // An only server defaults to app/Mcp; of several, each must say what it serves.
            // 'discover' => [app_path('Mcp')],
            // 'register' => [],

            // 'rate_limit' => ['calls' => 100, 'seconds' => 60],

            // A Redis URL, for an application on several hosts.
            'store' => env('ROXY_STORE'),

            // Runs tasks on a queue: true, or ['connection' => 'redis', 'queue' => 'mcp'].
            'task_queue' => false,
        ],
    ],
];
