<?php

declare(strict_types=1);

require_once dirname(__DIR__, levels: 2) . '/bootstrap.php';
require_once __DIR__ . '/RequestHandlerInterface.php';

// Debian's build of nyholm/psr7 predates deprecations in PHP 8.4, which its classes raise as they load.
$reporting = error_reporting(E_ALL & ~E_DEPRECATED);
array_map(class_exists(...), [
    Nyholm\Psr7\Factory\Psr17Factory::class,
    Nyholm\Psr7\ServerRequest::class,
    Nyholm\Psr7\Response::class,
    Nyholm\Psr7\Stream::class,
    Nyholm\Psr7\Uri::class,
]);
error_reporting($reporting);
