<?php

declare(strict_types=1);

// Usage: php serve.php laravel|symfony
// For tests in other languages: serves the application, prints its URL and folder, and stops at end of input.

use Petstack\Roxy\Tests\Glue\Support\Framework;
use Petstack\Roxy\Tests\Glue\Support\Site;

require dirname(__DIR__, levels: 2) . '/bootstrap.php';

$site = new Site(Framework::from($argv[1]));
echo json_encode(['url' => "http://{$site->web()->address}{$site->framework->path()}", 'root' => $site->root]), "\n";
stream_get_contents(STDIN);
fwrite(STDERR, $site->app->log());
