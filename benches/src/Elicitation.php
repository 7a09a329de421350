<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

use Petstack\Roxy\CallContext;
use Petstack\Roxy\Result;
use Petstack\Roxy\Server;
use Petstack\Roxy\Tests\Process\Support\Era;
use Petstack\Roxy\Tests\Process\Support\Json;

/** A call that asks, then the call that answers. Both sides seal the state between the two. */
final class Elicitation
{
    private const CALL = ['name' => 'book', 'arguments' => ['destination' => 'Oslo']];
    private const FORM = [
        'type' => 'object',
        'properties' => ['class' => ['type' => 'string', 'enum' => ['economy', 'business']]],
        'required' => ['class'],
    ];

    public static function race(): Outcome
    {
        $key = random_bytes(SODIUM_CRYPTO_SECRETBOX_KEYBYTES);
        $server = (new Server(secret: $key))->tool('book', 'Books a flight', ['type' => 'object'], static fn(
            array $arguments,
            CallContext $context,
        ): Result => (
            $context->hasElicitationResults()
                ? Result::text("{$context->elicitationContext['to']} in {$context->answer('seat')['class']}")
                : Result::elicit('Which class?', self::FORM, context: ['to' => $arguments['destination']], key: 'seat')
        ));

        return Race::againstPlain(
            self::round($server->handleRaw(...)),
            self::round(static fn(string $json): string => self::plain($json, $key)),
            target: 1,
        );
    }

    /**
     * @param \Closure(string): string $handle
     * @return \Closure(): string The answer is written beforehand but for its seal, which can be used only once.
     */
    private static function round(\Closure $handle): \Closure
    {
        $request = static fn(array $params): string => Json::encode(Era::Stateless->request(1, 'tools/call', $params, [
            'elicitation' => new \stdClass(),
        ]));
        $ask = $request(self::CALL);
        [$before, $after] = explode('SEAL', $request([
            ...self::CALL,
            'requestState' => 'SEAL',
            'inputResponses' => ['seat' => ['action' => 'accept', 'content' => ['class' => 'business']]],
        ]));

        return static function () use ($handle, $ask, $before, $after): string {
            \preg_match('/"requestState":"([^"]+)"/', $handle($ask), $seal);

            return $handle($before . $seal[1] . $after);
        };
    }

    private static function plain(string $json, #[\SensitiveParameter] string $key): string
    {
        ['id' => $id, 'params' => $params] = \json_decode($json, true);
        if (\array_key_exists('requestState', $params)) {
            $sealed = (string) \base64_decode($params['requestState'], true);
            $context = \json_decode(
                (string) \sodium_crypto_secretbox_open(\substr($sealed, 24), \substr($sealed, 0, 24), $key),
                true,
            );
            $text = "{$context['to']} in {$params['inputResponses']['seat']['content']['class']}";
            $result = [
                'resultType' => 'complete',
                'content' => [['type' => 'text', 'text' => $text]],
                '_meta' => Plain::META,
            ];

            return \json_encode(['jsonrpc' => '2.0', 'id' => $id, 'result' => $result], Plain::FLAGS);
        }

        $nonce = \random_bytes(24);
        $result = [
            'resultType' => 'input_required',
            'inputRequests' => [
                'seat' => [
                    'method' => 'elicitation/create',
                    'params' => ['message' => 'Which class?', 'requestedSchema' => self::FORM],
                ],
            ],
            'requestState' => \base64_encode(
                $nonce
                    . \sodium_crypto_secretbox(
                        \json_encode(['to' => $params['arguments']['destination']]),
                        $nonce,
                        $key,
                    ),
            ),
            '_meta' => Plain::META,
        ];

        return \json_encode(['jsonrpc' => '2.0', 'id' => $id, 'result' => $result], Plain::FLAGS);
    }
}
