<?php

declare(strict_types=1);

namespace App\Probe;

use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

/** A long-lived HTTP worker: a line of input is a request, and a line of output the pieces of its response. */
final class Worker
{
    /** @param \Closure(Request, \Closure(Response): void): void $handle */
    public static function run(\Closure $handle): void
    {
        while (($line = fgets(STDIN)) !== false) {
            [$path, $token, $body] = json_decode($line);
            $server = ['CONTENT_TYPE' => 'application/json', 'HTTP_ACCEPT' => 'application/json, text/event-stream'];
            $server += $token === null ? [] : ['HTTP_AUTHORIZATION' => "Bearer {$token}"];
            $handle(Request::create($path, 'POST', server: $server, content: $body), self::send(...));
        }
    }

    /** Takes the body from an output buffer, as the workers of Swoole and RoadRunner do. */
    private static function send(Response $response): void
    {
        $pieces = [];
        ob_start(static function (string $piece) use (&$pieces): string {
            $pieces[] = $piece;

            return '';
        }, chunk_size: 1);
        $response->sendContent();
        ob_end_clean();
        echo json_encode([$response->getStatusCode(), array_values(array_filter($pieces))]), "\n";
    }
}
