<?php

declare(strict_types=1);

use App\Probe\Worker;
use Illuminate\Container\Container;
use Illuminate\Contracts\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Facade;

require __DIR__ . '/vendor/autoload.php';

$app = require __DIR__ . '/bootstrap/app.php';
$app->instance('request', Request::create('/'));
$kernel = $app->make(Kernel::class);
$kernel->bootstrap();

// Like Octane, it gives each request a copy of the booted application, and keeps the router and its controllers.
Worker::run(static function ($request, $send) use ($app, $kernel): void {
    $sandbox = clone $app;
    $sandbox->instance('app', $sandbox);
    $sandbox->instance(Container::class, $sandbox);
    $sandbox->instance('config', clone $app['config']);
    Container::setInstance($sandbox);
    Facade::clearResolvedInstances();
    Facade::setFacadeApplication($sandbox);
    $kernel->setApplication($sandbox);
    $sandbox['router']->setContainer($sandbox);
    $sandbox['auth']->setApplication($sandbox)->forgetGuards();

    $send($kernel->handle(Request::createFromBase($request)));
});
