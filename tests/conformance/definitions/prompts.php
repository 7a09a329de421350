<?php

declare(strict_types=1);

use Petstack\Roxy\Content\EmbeddedResource;
use Petstack\Roxy\Content\ImageContent;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

return static fn(Server $server): Server => $server
    ->prompt(
        'test_simple_prompt',
        static fn(): string => 'This is a simple prompt for testing.',
        description: 'Has no arguments',
    )
    ->prompt(
        name: 'test_prompt_with_arguments',
        handler: static fn(array $arguments): string => "Prompt with arguments: arg1='{$arguments['arg1']}', arg2='{$arguments['arg2']}'",
        description: 'Has arguments',
        arguments: [new PromptArgument('arg1', required: true), new PromptArgument('arg2', required: true)],
        completions: ['arg1' => ['paris', 'park', 'party']],
    )
    ->prompt(
        name: 'test_prompt_with_embedded_resource',
        handler: static fn(array $arguments): Result => Result::content(
            new EmbeddedResource(
                $arguments['resourceUri'],
                'Embedded resource content for testing.',
                mimeType: 'text/plain',
            ),
        )->withText('Please process the embedded resource above.'),
        description: 'Embeds a resource',
        arguments: [new PromptArgument('resourceUri', required: true)],
    )
    ->prompt(
        name: 'test_prompt_with_image',
        handler: static fn(): Result => Result::content(
            new ImageContent(require __DIR__ . '/pixel.php', 'image/png'),
        )->withText('Please analyze the image above.'),
        description: 'Holds an image',
    );
