<?php

declare(strict_types=1);

// One server with every feature. The number in a name or an argument says how much there is to do.

use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Benches\Ticket;
use Petstack\Roxy\CallContext;
use Petstack\Roxy\Content\Message;
use Petstack\Roxy\Invocation;
use Petstack\Roxy\PromptArgument;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;

require_once dirname(__DIR__) . '/src/Ticket.php';

return static function (int $size, string $stateDir): Server {
    $text = ['type' => 'string', 'maxLength' => 200];
    $ticket = [
        'type' => 'object',
        'properties' => [
            'subject' => $text,
            'priority' => ['enum' => ['low', 'high']],
            'hours' => ['anyOf' => [['type' => 'number'], ['type' => 'null']]],
            'watchers' => ['type' => 'array', 'items' => $text],
        ],
        'required' => ['subject'],
    ];
    $tickets = [
        'type' => 'object',
        '$defs' => ['ticket' => $ticket],
        'properties' => ['tickets' => ['type' => 'array', 'items' => ['$ref' => '#/$defs/ticket']]],
    ];
    $echo = static fn(array $arguments): array => $arguments;
    $lines = static fn(): array => array_map(static fn(int $line): string => "Zeile {$line}: Grüße", range(1, $size));

    $server = new Server(stateDir: $stateDir, toolSearch: getenv('ROXY_FEATURE') === 'search', taskQueue: strlen(...));
    $more = match (getenv('ROXY_FEATURE')) {
        'list', 'search' => static fn(int $n): Server => $server->tool(
            "close_ticket_{$n}",
            "Closes a ticket of desk {$n}.",
            $ticket,
            $echo,
        ),
        'template' => static fn(int $n): Server => $server->resourceTemplate(
            "desk{$n}://tickets/{id}{?view}",
            "desk{$n}",
            static fn(): string => 'Open',
        ),
        default => null,
    };
    array_map($more ?? intval(...), $more === null ? [] : range(1, $size));
    if (getenv('ROXY_FEATURE') === 'middleware') {
        $server->middleware(static fn(Invocation $call, callable $next): Result => $next($call->arguments));
    }

    return $server
        ->tool('file', 'Files tickets.', $tickets, $echo, outputSchema: $tickets, task: true)
        ->register(
            /**
             * @param list<Ticket> $tickets
             * @return array{tickets: list<Ticket>}
             */
            #[AsTool('file_typed')] static fn(array $tickets): array => ['tickets' => $tickets],
        )
        ->tool('confirm', 'Asks first.', $tickets, static fn(array $arguments): Result => Result::elicit(
            'File these?',
            [],
            context: $arguments,
        ))
        ->tool('work', 'Reports progress.', ['type' => 'object'], static function (
            array $arguments,
            CallContext $context,
        ) use ($size): string {
            for ($step = 1; $step <= $size; $step++) {
                $context->progress($step, $size);
            }

            return 'Done';
        })
        ->resource('desk://log', 'log', static fn(): string => implode("\n", $lines()))
        ->resource('desk://scan', 'scan', static fn(): Result => Result::blob(str_repeat("\x89scan\0", $size * 100)))
        ->prompt(
            'triage',
            static fn(): array => array_map(Message::user(...), $lines()),
            arguments: [new PromptArgument('line')],
            completions: ['line' => $lines],
        )
        ->method('desk/import', $echo, $tickets);
};
