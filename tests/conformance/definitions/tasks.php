<?php

declare(strict_types=1);

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Task;

$form = static fn(string $field, string $type): array => [
    'type' => 'object',
    'properties' => [$field => ['type' => $type]],
];

return static fn(Server $server): Server => $server->register(
    #[AsTool('greet', 'Greets at once')] static fn(string $name): string => "Hello, {$name}!",
    #[AsTool('slow_compute', 'Takes its time', task: true)]
    static function (CallContext $context, float $seconds, string $label = 'work'): string {
        $end = microtime(true) + $seconds;
        while (microtime(true) < $end && !$context->isCancelled()) {
            usleep(20_000);
        }

        return "Finished {$label}";
    },
    #[AsTool('failing_job', 'Reports an error', task: new Task(required: true))]
    static fn(): Result => Result::error(400, 'The job failed.'),
    #[AsTool('protocol_error_job', 'Breaks', task: true)]
    static fn(): string => throw new LogicException('The job broke.'),
    #[AsTool('confirm_delete', 'Asks while it runs', task: true)]
    static fn(CallContext $context, string $filename): Result => $context->hasElicitationResults()
        ? Result::text("Deleted {$filename}")
        : Result::elicit("Delete {$filename}?", $form('confirm', 'boolean')),
    #[AsTool('multi_input', 'Asks two things while it runs', task: true)]
    static fn(CallContext $context): Result => (
        $context->hasElicitationResults()
            ? Result::text('Thank you')
            : Result::ask([
                Result::elicit('Your name?', $form('name', 'string')),
                Result::elicit('Sure?', $form('confirm', 'boolean')),
            ])
    ),
    #[AsTool('test_tool_with_task', 'Asks before it starts', task: new Task(required: true, askFirst: true))]
    static fn(CallContext $context): Result => $context->hasElicitationResults()
        ? Result::text("Hello, {$context->answer('user_name')['name']}!")
        : Result::elicit('Your name?', $form('name', 'string'), key: 'user_name'),
);
