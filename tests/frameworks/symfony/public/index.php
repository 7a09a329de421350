<?php

declare(strict_types=1);

use App\Kernel;
use Symfony\Component\HttpFoundation\Request;

require __DIR__ . '/../vendor/autoload.php';

$kernel = Kernel::fromDotEnv();
$request = Request::createFromGlobals();
$kernel->terminate($request, $kernel->handle($request)->send());
