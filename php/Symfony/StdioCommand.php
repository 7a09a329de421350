<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Framework\Destination;
use Petstack\Roxy\Framework\ServerOptions;
use Petstack\Roxy\Framework\Stdio;
use Petstack\Roxy\Server;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Contracts\Service\ServiceProviderInterface;

/** @internal */
#[AsCommand('roxy:stdio', 'Serve MCP on standard input and output')]
final class StdioCommand extends Command
{
    /** @param ServiceProviderInterface<ServerFactory> $factories */
    public function __construct(
        private readonly ServiceProviderInterface $factories,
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
        $this->addOption(
            'url',
            mode: InputOption::VALUE_REQUIRED,
            description: 'The URL whose route and listeners the calls go through',
        );
        $this->addOption(
            'header',
            mode: InputOption::VALUE_REQUIRED | InputOption::VALUE_IS_ARRAY,
            description: 'A header for those listeners, as "Name: value"',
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
        /** @var array{user: string|null, firewall: string|null, url: string|null, header: list<string>} $options */
        $options = $input->getOptions();
        $url = $options['url'] ?? $factory->bridge->onlyUrl();

        Stdio::serve(
            $factory->bridge,
            Destination::given($url, $options['header'], $options['user'], $options['firewall']),
            static fn(): Server => $factory->create(['requirePrincipal' => false]),
        );

        return self::SUCCESS;
    }
}
