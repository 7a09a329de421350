<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Transport\HttpFoundationAdapter;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

/**
 * Builds the server for each request, so that a long-lived worker keeps nothing of it.
 *
 * @internal
 */
final class McpController
{
    public function __construct(
        public readonly ServerFactory $factory,
    ) {}

    public function __invoke(Request $request): Response
    {
        $adapter = new HttpFoundationAdapter($this->factory->create());
        $users = $this->factory->users;

        return $users->keepingToken(static fn(): Response => $adapter->handle($request, $users->of($request)));
    }
}
