<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

use Petstack\Roxy\Tests\Process\Support\App;
use Petstack\Roxy\Tests\Process\Support\WebServer;
use Petstack\Roxy\Tests\Support\Json;

/** A mock authorization server on loopback: it serves metadata and keys, and mints any token. */
final class Issuer
{
    /** Only ever compared, never connected to. */
    public const RESOURCE = 'https://mcp.example.test/mcp';

    public const METADATA = '/.well-known/oauth-authorization-server';

    public const KEYS = '/keys';

    public readonly string $url;

    public readonly string $keysUrl;

    private readonly WebServer $server;

    /** @var array<string, mixed> */
    private array $documents = [];

    /** @param string $path Follows the host in the issuer's URL. */
    public function __construct(string $path = '', string $metadataPath = self::METADATA)
    {
        $this->server = WebServer::builtIn(new App(__DIR__ . '/serve-documents.php'));
        $this->url = "http://{$this->server->address}{$path}";
        $this->keysUrl = "http://{$this->server->address}" . self::KEYS;
        $this->serve($metadataPath, ['issuer' => $this->url, 'jwks_uri' => $this->keysUrl]);
        $this->publish(SigningKey::named());
    }

    /** @param mixed $document Null takes it away. */
    public function serve(string $path, mixed $document): void
    {
        $this->documents[$path] = $document;
        $this->server->app->workspace->write('documents', Json::encode($this->documents));
    }

    public function publish(SigningKey ...$keys): void
    {
        $this->serve(self::KEYS, ['keys' => array_map(static fn(SigningKey $key): array => $key->jwk(), $keys)]);
    }

    public function stop(): void
    {
        $this->server->processes[0]->stop();
    }

    /** @return list<string> The path of each request so far. */
    public function requests(): array
    {
        return $this->server->app->workspace->lines('requests');
    }

    public function keyFetches(): int
    {
        return count(array_keys($this->requests(), self::KEYS, strict: true));
    }

    /** @return array{issuer: string, resource: string} Named arguments for OAuth. */
    public function settings(): array
    {
        return ['issuer' => $this->url, 'resource' => self::RESOURCE];
    }

    /** @param array<string, mixed> $changes To the claims of a good token; null leaves one out. */
    public function claims(array $changes = []): array
    {
        $claims = ['iss' => $this->url, 'aud' => self::RESOURCE, 'sub' => 'owner', 'exp' => time() + 600];

        return array_filter($changes + $claims, static fn(mixed $value): bool => $value !== null);
    }

    public function token(array $changes = [], ?SigningKey $key = null): string
    {
        return ($key ?? SigningKey::named())->sign($this->claims($changes));
    }

    public function unsignedToken(array $changes = []): string
    {
        return SigningKey::assemble(
            ['alg' => 'none', 'kid' => SigningKey::named()->id],
            $this->claims($changes),
            static fn(): string => '',
        );
    }
}
