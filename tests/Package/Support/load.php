<?php

declare(strict_types=1);

require_once dirname(__DIR__, levels: 2) . '/bootstrap.php';
require_once __DIR__ . '/RequestHandlerInterface.php';
