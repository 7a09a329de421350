<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\ClassDescription;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Php;

final class StubsTest extends ApiTestCase
{
    public function testTheStubsDescribeTheExtensionExactly(): void
    {
        $stubs = Json::decode(Php::run(['-n', dirname(__DIR__) . '/Support/describe-stubs.php'])->cleanOutput());
        $native = [];
        foreach ((new \ReflectionExtension('roxy'))->getClasses() as $class) {
            if (str_starts_with($class->name, 'Petstack\\Roxy\\Internal\\')) {
                continue;
            }
            $native[$class->name] = ClassDescription::of($class);
        }
        ksort($stubs);
        ksort($native);

        self::assertArrayHasKey(Server::class, $stubs);
        self::assertSame($stubs, $native);
    }

    public function testTheExtensionDeclaresNothingButClasses(): void
    {
        $extension = new \ReflectionExtension('roxy');

        self::assertSame([], $extension->getFunctions());
        self::assertSame([], $extension->getConstants());
    }
}
