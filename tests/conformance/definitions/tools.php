<?php

declare(strict_types=1);

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Content\AudioContent;
use Petstack\Roxy\Content\EmbeddedResource;
use Petstack\Roxy\Content\ImageContent;
use Petstack\Roxy\Exception\RoxyException;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

return static function (Server $server): void {
    $image = new ImageContent(require __DIR__ . '/pixel.php', 'image/png');
    $silence =
        'RIFF' . pack('V', 36) . 'WAVEfmt ' . pack('VvvVVvv', 16, 1, 1, 8000, 8000, 1, 8) . 'data' . pack('V', 0);
    $log = static function (array $arguments, CallContext $context): string {
        foreach (['Tool execution started', 'Tool processing data', 'Tool execution completed'] as $message) {
            $context->log('info', $message);
        }

        return 'Logged';
    };

    $handlers = [
        'test_simple_text' => static fn(): string => 'This is a simple text response for testing.',
        'test_image_content' => static fn(): ImageContent => $image,
        'test_audio_content' => static fn(): AudioContent => new AudioContent($silence, 'audio/wav'),
        'test_embedded_resource' => static fn(): EmbeddedResource => new EmbeddedResource(
            'test://embedded-resource',
            'This is an embedded resource content.',
            mimeType: 'text/plain',
        ),
        'test_multiple_content_types' => static fn(): Result => Result::text('Multiple content types test:')
            ->withContent($image)
            ->withContent(
                new EmbeddedResource(
                    'test://mixed-content-resource',
                    '{"test":"data","value":123}',
                    mimeType: 'application/json',
                ),
            ),
        'test_error_handling' => static fn() => throw new RoxyException(
            'This tool intentionally returns an error for testing',
        ),
        'test_tool_with_logging' => $log,
        'test_logging_tool' => $log,
        'test_tool_with_progress' => static function (array $arguments, CallContext $context): string {
            foreach ([0, 50, 100] as $progress) {
                $context->progress($progress, total: 100);
                // The suite's client drops progress that it reads together with the result.
                usleep(50_000);
            }

            return 'Finished';
        },
        'test_reconnection' => static fn(): string => 'Answered without a reconnection',
        'test_trigger_tool_change' => static function () use ($server): string {
            $server->notifyToolsChanged();
            return 'Announced';
        },
        'test_trigger_prompt_change' => static function () use ($server): string {
            $server->notifyPromptsChanged();
            return 'Announced';
        },
    ];
    foreach ($handlers as $name => $handler) {
        $server->tool($name, "The suite's {$name}", ['type' => 'object'], $handler);
    }
};
