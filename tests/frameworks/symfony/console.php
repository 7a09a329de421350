<?php

declare(strict_types=1);

use App\Kernel;
use Symfony\Bundle\FrameworkBundle\Console\Application;

require __DIR__ . '/vendor/autoload.php';

(new Application(Kernel::fromDotEnv()))->run();
