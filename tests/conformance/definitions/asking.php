<?php

declare(strict_types=1);

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

$form = static fn(string $message, string $field, string $type = 'string'): Result => Result::elicit($message, [
    'type' => 'object',
    'properties' => [$field => ['type' => $type]],
    'required' => [$field],
]);

// Makes the asks in one round, then reports their answers.
$ask = static function (CallContext $context, array $asks, string $prefix = 'Answers'): Result {
    $answers = array_map($context->answer(...), array_keys($asks));

    return in_array(null, $answers, strict: true)
        ? Result::ask($asks)
        : Result::text("{$prefix}: " . json_encode($answers, JSON_UNESCAPED_SLASHES));
};
$asking = static fn(array $asks, string $prefix = 'Answers'): \Closure => static fn(
    array $arguments,
    CallContext $context,
): Result => $ask($context, $asks, $prefix);
$askingFor = static fn(array $properties): \Closure => $asking(['form' => Result::elicit('Please review these', [
    'type' => 'object',
    'properties' => $properties,
])], 'Elicitation completed');

$name = $form('What is your name?', 'name');
$capital = Result::sample('What is the capital of France?', maxTokens: 100);
$confirm = $asking(['confirm' => $form('Please confirm', 'ok', 'boolean')], 'state-ok');
$options = ['type' => 'string', 'enum' => ['option1', 'option2', 'option3']];
$titled = array_map(static fn(int $number): array => ['const' => "value{$number}", 'title' => "Choice {$number}"], [
    1,
    2,
    3,
]);

$handlers = [
    'test_sampling' => static fn(array $arguments, CallContext $context): Result => $ask(
        $context,
        ['reply' => Result::sample($arguments['prompt'], maxTokens: 100)],
        'LLM response',
    ),
    'test_elicitation' => static fn(array $arguments, CallContext $context): Result => $ask(
        $context,
        ['user' => Result::elicit($arguments['message'], [
            'type' => 'object',
            'properties' => ['username' => ['type' => 'string'], 'email' => ['type' => 'string']],
            'required' => ['username', 'email'],
        ])],
        'User response',
    ),
    'test_elicitation_sep1034_defaults' => $askingFor([
        'name' => ['type' => 'string', 'default' => 'John Doe'],
        'age' => ['type' => 'integer', 'default' => 30],
        'score' => ['type' => 'number', 'default' => 95.5],
        'status' => ['type' => 'string', 'enum' => ['active', 'inactive', 'pending'], 'default' => 'active'],
        'verified' => ['type' => 'boolean', 'default' => true],
    ]),
    'test_elicitation_sep1330_enums' => $askingFor([
        'untitledSingle' => $options,
        'titledSingle' => ['type' => 'string', 'oneOf' => $titled],
        'legacyEnum' => [
            'type' => 'string',
            'enum' => ['opt1', 'opt2', 'opt3'],
            'enumNames' => ['Option One', 'Option Two', 'Option Three'],
        ],
        'untitledMulti' => ['type' => 'array', 'items' => $options],
        'titledMulti' => ['type' => 'array', 'items' => ['anyOf' => $titled]],
    ]),
    'test_missing_capability' => $asking(['capital_question' => $capital]),
    'test_streaming_elicitation' => $asking(['user_name' => $name]),
    'test_input_required_result_elicitation' => $asking(['user_name' => $name], 'Hello'),
    'test_input_required_result_sampling' => $asking(['capital_question' => $capital]),
    'test_input_required_result_list_roots' => $asking(['client_roots' => Result::roots()]),
    'test_input_required_result_request_state' => $confirm,
    'test_input_required_result_tampered_state' => $confirm,
    'test_input_required_result_multiple_inputs' => $asking([
        'user_name' => $name,
        'greeting' => Result::sample('Generate a greeting', maxTokens: 50),
        'client_roots' => Result::roots(),
    ]),
    'test_input_required_result_multi_round' => static fn(array $arguments, CallContext $context): Result => (
        $context->answer('step1') === null
            ? Result::ask(['step1' => $form('Step 1: What is your name?', 'name')])
            : $ask($context, ['step2' => $form('Step 2: What is your favorite color?', 'color')])
    ),
    'test_input_required_result_capabilities' => static fn(
        array $arguments,
        CallContext $context,
    ): Result => $ask($context, array_intersect_key([
        'elicitation' => $name,
        'sampling' => $capital,
    ], $context->clientCapabilities())),
];

return static function (Server $server) use ($handlers, $asking, $form): void {
    foreach ($handlers as $tool => $handler) {
        $server->tool($tool, "The suite's {$tool}", ['type' => 'object'], $handler);
    }
    $server->prompt(
        name: 'test_input_required_result_prompt',
        handler: $asking(['user_context' => $form('What context should the prompt use?', 'context')]),
        description: 'Asks before it answers',
    );
};
