<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Principal;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Contracts\Service\ResetInterface;
use Symfony\Contracts\Service\ServiceProviderInterface;

/** @internal */
#[AsCommand('roxy:stdio', 'Serve MCP on standard input and output')]
final class StdioCommand extends Command
{
    /** @param ServiceProviderInterface<ServerFactory> $factories */
    public function __construct(
        private readonly ServiceProviderInterface $factories,
        private readonly ?ResetInterface $resetter,
    ) {
        parent::__construct();
    }

    #[\Override]
    protected function configure(): void
    {
        $this->addArgument(
            'server',
            InputArgument::OPTIONAL,
            'The server, by its key under roxy.servers',
            ServerOptions::DEFAULT_SERVER,
        );
        $this->addOption(
            'user',
            mode: InputOption::VALUE_REQUIRED,
            description: 'The identifier of the user to act as',
        );
        $this->addOption(
            'firewall',
            mode: InputOption::VALUE_REQUIRED,
            description: 'The firewall whose provider knows the user',
        );
    }

    #[\Override]
    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $key = (string) $input->getArgument('server');
        if (!$this->factories->has($key)) {
            throw new InvalidArgumentException("roxy.servers has no server \"{$key}\".");
        }
        $factory = $this->factories->get($key);
        /** @var array{user: string|null, firewall: string|null} $options */
        $options = $input->getOptions();
        $caller = static fn(): ?Principal => $options['user'] === null
            ? null
            : $factory->users->withIdentifier($options['user'], $options['firewall']);
        $prepare = function () use ($factory, $caller): ?Principal {
            $this->resetter?->reset();

            return $factory->users->prepare($caller());
        };

        $factory->create(['requirePrincipal' => false, 'prepare' => $prepare])->run($caller());

        return self::SUCCESS;
    }
}
