<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\Resource;
use Petstack\Roxy\ResourceTemplate;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tool;
use Petstack\Roxy\Transport\StdioTransport;

/** An object whose constructor never ran gives an exception, never a crash. */
final class UnconstructedObjectTest extends ApiTestCase
{
    public static function definitions(): array
    {
        return [
            'Tool' => ['addTool', new class extends Tool {
                    public function __construct() {}
                }],
            'Resource' => ['addResource', new class extends Resource {
                    public function __construct() {}
                }],
            'ResourceTemplate' => ['addResourceTemplate', new class extends ResourceTemplate {
                    public function __construct() {}
                }],
            'Prompt' => ['addPrompt', new class extends Prompt {
                    public function __construct() {}
                }],
        ];
    }

    /** @dataProvider definitions */
    public function testASkippedParentConstructorFailsAtRegistration(string $add, object $definition): void
    {
        self::assertThrows(\LogicException::class, fn() => $this->server()->{$add}($definition), 'parent::__construct');
    }

    public static function nativeClasses(): iterable
    {
        foreach ((new \ReflectionExtension('roxy'))->getClasses() as $class) {
            $isExempt =
                $class->isInterface()
                || $class->isSubclassOf(\Throwable::class)
                || $class->name === StdioTransport::class;
            if (!$isExempt) {
                yield $class->name => [$class->name];
            }
        }
    }

    /** @dataProvider nativeClasses */
    public function testAnObjectUnserializedFromNothingIsHarmless(string $class): void
    {
        try {
            $object = unserialize(sprintf('O:%d:"%s":0:{}', strlen($class), $class));
        } catch (\Exception $refusal) {
            self::assertMentions($refusal->getMessage(), 'not allowed');

            return;
        }

        self::assertSame([], $this->panicsFrom($object));
    }

    /** @dataProvider nativeClasses */
    public function testAnObjectMadeByReflectionIsHarmless(string $class): void
    {
        try {
            $object = (new \ReflectionClass($class))->newInstanceWithoutConstructor();
        } catch (\ReflectionException $refusal) {
            self::assertMentions($refusal->getMessage(), 'final');

            return;
        }

        self::assertSame([], $this->panicsFrom($object));
    }

    /** @return list<string> Panics from calling the object's methods, and from returning it from a handler. */
    private function panicsFrom(object $object): array
    {
        $samples = ['string' => 'text', 'array' => [], 'float' => 1.0, CallContext::class => new CallContext()];
        $messages = [];
        foreach ((new \ReflectionObject($object))->getMethods(\ReflectionMethod::IS_PUBLIC) as $method) {
            // A server that did run would serve this process's standard input.
            if ($method->isConstructor() || $method->name === 'run') {
                continue;
            }
            $required = array_slice($method->getParameters(), 0, $method->getNumberOfRequiredParameters());
            try {
                $method->invokeArgs($object, array_map(
                    static fn($each) => $samples[(string) $each->getType()] ?? null,
                    $required,
                ));
            } catch (\Throwable $thrown) {
                $messages[] = $thrown->getMessage();
            }
        }
        $this->serve(static fn() => $object)->callTool();

        return preg_grep('/panic/i', [...$messages, $this->log->text()]);
    }
}
