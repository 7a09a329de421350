<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Principal;
use Symfony\Component\Security\Core\Authorization\AuthorizationCheckerInterface;

/** Lets the voters decide who sees and uses a definition: `authorize: [Granted::class, 'ORDER_REFUND']`. */
final class Granted
{
    private static ?AuthorizationCheckerInterface $voters = null;

    /**
     * An attribute can name only a static method, so each request puts the service here.
     *
     * @internal
     */
    public static function useVoters(?AuthorizationCheckerInterface $voters): void
    {
        self::$voters = $voters;
    }

    /** @param array{Principal, mixed} $_arguments */
    public static function __callStatic(string $attribute, array $_arguments): bool
    {
        return (
            self::$voters?->isGranted($attribute) ?? throw new \LogicException(
                'Granted needs SecurityBundle, and a server of RoxyBundle.',
            )
        );
    }
}
