<?php

declare(strict_types=1);

// Prints the description of every stub. Run without the extension, whose classes have the same names.

use Petstack\Roxy\Tests\Support\ClassDescription;

require dirname(__DIR__) . '/bootstrap.php';

$stubs = ClassDescription::classesIn(dirname(__DIR__, 2) . '/stubs');
spl_autoload_register(static function (string $class) use ($stubs): void {
    if (array_key_exists($class, $stubs)) {
        require $stubs[$class];
    }
});

$descriptions = [];
foreach (array_keys($stubs) as $class) {
    $descriptions[$class] = ClassDescription::of(new ReflectionClass($class));
}
echo json_encode($descriptions, JSON_THROW_ON_ERROR);
