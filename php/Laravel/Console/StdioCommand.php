<?php

declare(strict_types=1);

namespace Petstack\Roxy\Laravel\Console;

use Illuminate\Console\Command;
use Petstack\Roxy\Framework\Destination;
use Petstack\Roxy\Framework\Stdio;
use Petstack\Roxy\Laravel\ServerFactory;
use Petstack\Roxy\Server;

/** @internal */
final class StdioCommand extends Command
{
    /** @var string */
    protected $signature = 'roxy:stdio
        {server=default : The server, by its key in config/roxy.php}
        {--user= : The id of the user to act as}
        {--guard= : The guard that knows the user}
        {--url= : The URL whose route and middleware the calls go through}
        {--header=* : A header for that middleware, as "Name: value"}';

    /** @var string */
    protected $description = 'Serve MCP on standard input and output';

    public function handle(): int
    {
        try {
            $this->serve();
        } catch (\Throwable $failure) {
            // Laravel would print it to standard output, where the client expects only messages.
            report($failure);
            $this->output->getErrorStyle()->error($failure->getMessage());

            return self::FAILURE;
        }

        return self::SUCCESS;
    }

    private function serve(): void
    {
        /** @var array{user: string|null, guard: string|null, url: string|null, header: list<string>} $options */
        $options = $this->options();
        /** @var string $name */
        $name = $this->argument('server');
        $factory = new ServerFactory($name);
        $url = $options['url'] === null ? $factory->bridge->onlyUrl() : url($options['url']);

        Stdio::serve(
            $factory->bridge,
            Destination::given($url, $options['header'], $options['user'], $options['guard']),
            static fn(): Server => $factory->create(['requirePrincipal' => false]),
        );
    }
}
