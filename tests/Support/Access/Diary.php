<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

use Petstack\Roxy\Attribute\AsPrompt;
use Petstack\Roxy\Attribute\AsResource;
use Petstack\Roxy\Attribute\AsResourceTemplate;
use Petstack\Roxy\Attribute\AsTool;
use Petstack\Roxy\Principal;
use Petstack\Roxy\RateLimit;

/** One definition of each kind, which the owner may use once, with the scope `diary`. */
final class Diary
{
    public static function isOwner(Principal $principal): bool
    {
        return $principal->id === 'owner';
    }

    #[AsTool(name: 'diary', scopes: ['diary'], authorize: [self::class, 'isOwner'], rateLimit: new RateLimit(1, 60))]
    public function tool(Principal $principal): string
    {
        return $principal->id;
    }

    #[AsResource(
        'diary://today',
        scopes: ['diary'],
        authorize: self::class . '::isOwner',
        rateLimit: new RateLimit(1, 60),
    )]
    public function today(Principal $principal): string
    {
        return $principal->id;
    }

    #[AsResourceTemplate(
        'diary://days/{day}',
        scopes: ['diary'],
        authorize: [self::class, 'isOwner'],
        rateLimit: new RateLimit(1, 60),
    )]
    public function day(string $day, Principal $principal): string
    {
        return $principal->id;
    }

    #[AsPrompt(name: 'diary', scopes: ['diary'], authorize: [self::class, 'isOwner'], rateLimit: new RateLimit(1, 60))]
    public function prompt(Principal $principal): string
    {
        return $principal->id;
    }
}
