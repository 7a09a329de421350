<?php

declare(strict_types=1);

use App\Kernel;
use App\Probe\Worker;

require __DIR__ . '/vendor/autoload.php';

$kernel = Kernel::fromDotEnv();

Worker::run(static function ($request, $send) use ($kernel): void {
    $response = $kernel->handle($request);
    $send($response);
    $kernel->terminate($request, $response);
});
