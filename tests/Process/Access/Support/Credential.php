<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Access\Support;

use Petstack\Roxy\Tests\Support\Access\Issuer;
use Petstack\Roxy\Tests\Support\Access\Operation;

/** The owner's credential for the diary, and the ways in which one can fall short of it. */
enum Credential: string
{
    case Missing = 'missing';
    case Expired = 'expired';
    case WrongAudience = 'wrong audience';
    case WrongIssuer = 'wrong issuer';
    case Unsigned = 'unsigned';
    case UnderScoped = 'under-scoped';
    case OtherUser = 'other user';
    case Good = 'good';

    public function token(Issuer $issuer): ?string
    {
        $scope = ['scope' => 'diary'];

        return match ($this) {
            self::Missing => null,
            self::Expired => $issuer->token([...$scope, 'exp' => time() - 1]),
            self::WrongAudience => $issuer->token([...$scope, 'aud' => 'https://other.example.test/mcp']),
            self::WrongIssuer => $issuer->token([...$scope, 'iss' => "{$issuer->url}/other"]),
            self::Unsigned => $issuer->unsignedToken($scope),
            default => $issuer->token(['sub' => $this->principal()['id'], 'scope' => $this->principal()['scopes'][0]]),
        };
    }

    /** @return array{id: string, scopes: list<string>}|null Who it proves its holder to be. */
    public function principal(): ?array
    {
        return match ($this) {
            self::UnderScoped => ['id' => 'owner', 'scopes' => ['calendar']],
            self::OtherUser => ['id' => 'guest', 'scopes' => ['diary']],
            self::Good => ['id' => 'owner', 'scopes' => ['diary']],
            default => null,
        };
    }

    /** An error's code, or what becomes of the diary in the reply. */
    public function outcomeOf(Operation $operation): int|string
    {
        return match (true) {
            $this === self::Good => 'served',
            $this->principal() === null => 401,
            $operation->filters() => 'left out',
            default => 403,
        };
    }
}
