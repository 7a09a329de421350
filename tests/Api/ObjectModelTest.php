<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Api;

use Petstack\Roxy\CacheHint;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Content\ImageContent;
use Petstack\Roxy\Content\Message;
use Petstack\Roxy\Content\ResourceLink;
use Petstack\Roxy\Content\TextContent;
use Petstack\Roxy\Exception\InvalidRequestException;
use Petstack\Roxy\Exception\NotFoundException;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\HttpRequest;
use Petstack\Roxy\HttpResponse;
use Petstack\Roxy\LazyTool;
use Petstack\Roxy\Prompt;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Registry;
use Petstack\Roxy\Resource;
use Petstack\Roxy\ResourceTemplate;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Support\ApiTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tool;

/** The native classes behave like classes written in PHP. */
final class ObjectModelTest extends ApiTestCase
{
    public static function valueObjects(): array
    {
        return [
            'Tool' => [static fn() => new Tool('tool', 'A tool', self::ANY_OBJECT, 'strlen'), 'name'],
            'LazyTool' => [static fn() => new LazyTool('tool', 'A tool', [], 'strlen'), 'inputSchema'],
            'Resource' => [static fn() => new Resource('app://a', 'a', 'strlen'), 'uri'],
            'ResourceTemplate' => [static fn() => new ResourceTemplate('app://{a}', 'a', 'strlen'), 'uriTemplate'],
            'Prompt' => [static fn() => new Prompt('prompt', 'strlen'), 'arguments'],
            'PromptArgument' => [static fn() => new PromptArgument('who'), 'required'],
            'CallContext' => [static fn() => new CallContext('session'), 'sessionId'],
            'CacheHint' => [static fn() => new CacheHint(5), 'ttlMs'],
            'HttpRequest' => [static fn() => new HttpRequest('GET'), 'headers'],
            'HttpResponse' => [static fn() => (new Server())->handleHttp(new HttpRequest('DELETE')), 'status'],
            'TextContent' => [static fn() => new TextContent('text'), 'text'],
            'ImageContent' => [static fn() => new ImageContent('bytes', 'image/png'), 'data'],
            'ResourceLink' => [static fn() => new ResourceLink('app://a', 'a'), 'title'],
            'Message' => [static fn() => Message::user('text'), 'role'],
        ];
    }

    /** @dataProvider valueObjects */
    public function testPropertiesAreReadonly(\Closure $make, string $property): void
    {
        $object = $make();
        $before = $object->{$property};

        self::assertThrows(\Error::class, static fn() => $object->{$property} = $before, 'readonly');
        self::assertThrows(
            \Error::class,
            static function () use ($object, $property): void {
                unset($object->{$property});
            },
            'readonly',
        );
        self::assertThrows(
            \Error::class,
            static function () use ($object, $property): void {
                $reference = &$object->{$property};
                $reference = null;
            },
            'readonly',
        );
        self::assertSame($before, $object->{$property});
    }

    /** @dataProvider valueObjects */
    public function testACloneIsEqualAndOutlivesItsOriginal(\Closure $make, string $property): void
    {
        $copy = clone $make();

        self::assertSame($make()->{$property}, $copy->{$property});
        self::assertArrayHasKey($property, get_object_vars($copy));
        self::assertMentions(print_r($copy, true), "[{$property}]");
    }

    public function testASubclassIsClonedWithItsOwnProperties(): void
    {
        $original = new class('tool', 'Counts', self::ANY_OBJECT) extends Tool {
            public array $marks = ['first'];

            public function __clone()
            {
                $this->marks[] = 'cloned';
            }

            public function call(array $arguments, CallContext $context): Result
            {
                return Result::text(implode(' ', $this->marks));
            }
        };
        $copy = clone $original;

        self::assertSame($original::class, $copy::class);
        self::assertSame(['first'], $original->marks);
        self::assertSame('first cloned', (new Client($this->server()->addTool($copy)))->callTool()->text());
    }

    public function testASubclassMayUseTheNamesOfPrivateProperties(): void
    {
        $tool = new class('tool', 'A tool', [], static fn() => 'handled') extends Tool {
            public string $handler = 'mine';
        };

        self::assertSame('handled', (new Client($this->server()->addTool($tool)))->callTool()->text());
        self::assertSame('mine', $tool->handler);
    }

    public function testAConstructorCannotRunTwice(): void
    {
        $tool = new Tool('tool', 'A tool', self::ANY_OBJECT);

        self::assertThrows(\Error::class, static fn() => $tool->__construct('other', 'Other', []), 'readonly');
        self::assertSame('tool', $tool->name);
    }

    public function testPropertiesAreTyped(): void
    {
        $tool = (new \ReflectionClass(Tool::class))->newInstanceWithoutConstructor();

        self::assertThrows(\Error::class, static fn() => $tool->name, 'before initialization');
        self::assertThrows(\TypeError::class, static fn() => (new \ReflectionProperty(
            Tool::class,
            'name',
        ))->setValue($tool, []));
    }

    public function testFactoriesAreTheOnlyWayToMakeSomeClasses(): void
    {
        foreach ([Result::class, Registry::class, HttpResponse::class, Message::class] as $class) {
            self::assertThrows(\Error::class, static fn() => new $class(), 'private');
        }
    }

    public function testAClonedServerNeverChangesItsOriginal(): void
    {
        $server = $this->serve(static fn() => 'ok')->server;
        try {
            (clone $server)->removeTool('tool');
        } catch (\Error $refusal) {
            self::assertMentions($refusal->getMessage(), 'clon');
        }

        self::assertSame('ok', (new Client($server))->callTool()->text());
    }

    public function testTheSecretStaysOutOfDumpsAndTraces(): void
    {
        $this->iniSet('zend.exception_ignore_args', '0');
        $secret = bin2hex(random_bytes(16));
        $server = new Server(secret: $secret);
        $failure = self::assertThrows(
            \InvalidArgumentException::class,
            static fn() => new Server(secret: $secret, pageSize: 0),
        );

        self::assertStringNotContainsString($secret, print_r($server, true) . print_r((array) $server, true));
        self::assertNotContains($secret, $failure->getTrace()[0]['args']);
    }

    public function testANativeExceptionKnowsWhereItWasThrown(): void
    {
        $action = static fn() => new Tool('', 'No name', []);
        $thrown = self::assertThrows(\InvalidArgumentException::class, $action);

        self::assertSame([__FILE__, (new \ReflectionFunction($action))->getStartLine()], [
            $thrown->getFile(),
            $thrown->getLine(),
        ]);
        self::assertSame([Tool::class, '__construct'], [
            $thrown->getTrace()[0]['class'],
            $thrown->getTrace()[0]['function'],
        ]);
    }

    public function testRoxyExceptionsAreOrdinaryExceptions(): void
    {
        $cause = new \Exception('cause');
        $custom = new class('Gone', previous: $cause) extends NotFoundException {};

        self::assertSame([404, 'Gone', $cause, __FILE__], [
            $custom->getCode(),
            $custom->getMessage(),
            $custom->getPrevious(),
            $custom->getFile(),
        ]);
        self::assertSame(__FUNCTION__, $custom->getTrace()[0]['function']);
        self::assertSame([0, 400, 410], [
            (new RoxyException())->getCode(),
            (new InvalidRequestException())->getCode(),
            (new NotFoundException('', 410))->getCode(),
        ]);
    }
}
