<?php

declare(strict_types=1);

namespace Petstack\Roxy\Testing;

use Petstack\Roxy\Principal;
use Petstack\Roxy\Server;

/** An MCP client in the server's own process. Its requests take the same path as those over HTTP. */
final class TestClient
{
    private readonly Connection $connection;

    /** @var list<array<string, mixed>> */
    private array $answers = [];

    /**
     * @param array<string, string> $headers Sent with every request, such as Authorization.
     * @param Principal|null $principal The caller, as a framework would pass it to a Server.
     */
    public function __construct(
        Server|Endpoint $server,
        string $revision = Connection::STATELESS,
        #[\SensitiveParameter]
        array $headers = [],
        ?Principal $principal = null,
    ) {
        $endpoint = $server instanceof Server ? new ServerEndpoint($server, $principal) : $server;
        $this->connection = new Connection($endpoint, $revision, $headers);
    }

    /**
     * A client that fills in a form with these values. Chain it for a handler that asks several times.
     *
     * @param array<string, mixed> $values
     */
    public function answering(array $values = []): self
    {
        return $this->withAnswer(['action' => 'accept', 'content' => (object) $values]);
    }

    public function declining(): self
    {
        return $this->withAnswer(['action' => 'decline']);
    }

    /** @param array<string, mixed> $arguments */
    public function call(string $tool, array $arguments = []): TestResponse
    {
        return $this->request('tools/call', ['name' => $tool, 'arguments' => (object) $arguments]);
    }

    public function read(string $uri): TestResponse
    {
        return $this->request('resources/read', ['uri' => $uri]);
    }

    /** @param array<string, string> $arguments */
    public function prompt(string $name, array $arguments = []): TestResponse
    {
        return $this->request('prompts/get', ['name' => $name, 'arguments' => (object) $arguments]);
    }

    /**
     * The response's data is the list of suggestions.
     *
     * @param string $of A prompt's name, or a URI template.
     * @param array<string, string> $others The arguments chosen so far.
     */
    public function complete(string $of, string $argument, string $typed = '', array $others = []): TestResponse
    {
        return $this->request('completion/complete', [
            'ref' => str_contains($of, '{')
                ? ['type' => 'ref/resource', 'uri' => $of]
                : ['type' => 'ref/prompt', 'name' => $of],
            'argument' => ['name' => $argument, 'value' => $typed],
            'context' => ['arguments' => (object) $others],
        ]);
    }

    /** @param array<string, mixed> $params */
    public function request(string $method, array $params = []): TestResponse
    {
        return (new Exchange($this->connection, $method, $params, $this->answers))->run();
    }

    /** @param array<string, mixed> $answer */
    private function withAnswer(array $answer): self
    {
        $copy = clone $this;
        $copy->answers[] = $answer;

        return $copy;
    }
}
