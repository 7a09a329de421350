<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Hardening\Fuzz;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Tests\Hardening\Support\FuzzTestCase;
use Petstack\Roxy\Tests\Support\Client;
use Petstack\Roxy\Tests\Support\Conversation;
use Petstack\Roxy\Tests\Support\Json;
use Petstack\Roxy\Tests\Support\Reply;
use Petstack\Roxy\Tests\Support\Route;

/** A seal gives its context back to the call that it was made for, and opens for nothing else. */
final class SealTest extends FuzzTestCase
{
    public function testSealedState(): void
    {
        $context = null;
        $handler = function (array $_, CallContext $call) use (&$context): Result {
            if (!$call->hasElicitationResults()) {
                return Result::elicit('Who?', self::NAME_FORM, $context, 'name');
            }
            $this->received[] = [$call->elicitationContext, $call->firstElicitationResult()];

            return Result::text('done');
        };
        $server = $this
            ->server(secret: 'sixteen bytes...')
            ->tool('tool', 'Asks', [], $handler)
            ->tool('other', 'Asks', [], $handler);

        $this->fuzz(
            2000,
            function () use ($server, &$context): string {
                $client = new Client($server, $this->random->pick([Route::Raw, Route::EnvelopeRaw]));
                $context = $this->random->value(3);
                $call = [
                    'name' => 'tool',
                    'arguments' => (object) ['a' => $this->random->value(3), 'b' => $this->random->value(1)],
                ];
                $asked = self::send($client, $call);
                $seal = $asked->at('result', 'requestState') ?? $asked->at('elicit', 'context');
                self::assertIsString($seal, $asked->body);

                [$sentSeal, $sentCall] = $this->tamper($seal, $call);
                $form = ['name' => $this->random->string()];
                $reply = self::send(
                    $client,
                    $sentCall
                    + (
                        $client->route->isEnvelope()
                            ? ['context' => $sentSeal, 'elicitation_results' => [$form]]
                            : ['requestState' => $sentSeal, 'inputResponses' => ['name' => Conversation::accept($form)]]
                    ),
                );

                if ($sentSeal !== $seal || self::canonical($sentCall) !== self::canonical($call)) {
                    $reply->refusal();
                    self::assertSame([], $this->received);

                    return 'refused';
                }
                self::assertSame(
                    json_encode([[Json::decode(Json::encode($context)), $form]]),
                    json_encode($this->received),
                    $reply->body,
                );

                return 'opened';
            },
            'refused',
            'opened',
        );
    }

    /** @return array{mixed, array} */
    private function tamper(string $seal, array $call): array
    {
        return match ($this->random->random->getInt(0, 5)) {
            0 => [mb_scrub($this->mutator->text($seal, ['A', '_', '-', '=', '+'])), $call],
            1 => [$this->mutator->value($seal) ?? '', $call],
            2 => [$seal, [...$call, 'name' => 'other']],
            3 => [$seal, [...$call, 'arguments' => $this->mutator->value($call['arguments'])]],
            default => [$seal, [...$call, 'arguments' => self::reordered($call['arguments'])]],
        };
    }

    private static function send(Client $client, array $params): Reply
    {
        return $client->send(
            $client->route->isEnvelope()
                ? Json::envelope('tools/call', $params)
                : Json::message('tools/call', $client->withMeta($params)),
        );
    }

    /** The same value, as a client that keeps no order of members would send it again. */
    private static function reordered(mixed $value): mixed
    {
        if (!is_object($value)) {
            return is_array($value) ? array_map(self::reordered(...), $value) : $value;
        }
        $members = array_map(self::reordered(...), (array) $value);
        ksort($members, SORT_STRING);

        return (object) $members;
    }

    private static function canonical(array $call): string
    {
        return json_encode(self::reordered($call));
    }
}
