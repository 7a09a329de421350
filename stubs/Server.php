<?php

declare(strict_types=1);

namespace Petstack\Roxy;

use Petstack\Roxy\Provider\Provider;
use Petstack\Roxy\Transport\Transport;
use Psr\Container\ContainerInterface;
use Psr\EventDispatcher\EventDispatcherInterface;
use Psr\Log\LoggerInterface;

/**
 * An MCP server: register tools, resources and prompts, then serve them.
 *
 * A handler returns a Result, or a value that stands for one: a string is text, a Content is one
 * block, null is an empty result, and anything else is structured data.
 *
 * @phpstan-type Icon array{src: string, mimeType?: string, sizes?: list<string>, theme?: 'light'|'dark'}
 */
final class Server
{
    /**
     * @param Transport|null $transport Makes run() answer one message from it.
     * @param string $name Shown to clients. Sealed state and announced changes belong to this name.
     * @param list<Icon>|null $icons
     * @param string|null $instructions Tells the model how to use this server.
     * @param bool $discloseInfo False withholds the name, version and other server info.
     * @param LoggerInterface|null $logger Gets failures and stray output. Default: PHP's error log.
     * @param ContainerInterface|null $container Supplies marked classes and injected parameters.
     * @param string|null $secret At least 16 bytes. Seals state; needed only where processes share no default one.
     * @param string|null $stateDir Holds the default key and the embedded store.
     * @param list<string> $allowedOrigins Origins that browsers may call from, such as https://app.example.
     * @param bool $strictArguments True turns argument repair off.
     * @param bool $debug True shows clients the cause of an internal error.
     * @param int|null $pageSize Entries in one page of a list. Null lists everything at once.
     * @param CacheHint|null $cache How clients may cache discovery and lists.
     * @param bool $subscriptions True relays changes that any process announces to listening clients.
     * @param int $maxMessageBytes Size of one incoming message.
     * @param int $maxDepth Nesting of one incoming message.
     * @param int $maxBatchLength Messages in one batch.
     * @param int|null $maxStreams Idle streams plus calls that wait for an answer. Default: 2 under a web SAPI.
     * @param int $inputTimeout Seconds that a user has to answer.
     * @param int|float|null $callTimeout Seconds that a handler may run on stdio and under listen(). Null is no limit.
     * @param array<string, Principal>|null $tokens Static bearer tokens, of at least 16 characters each.
     * @param (callable(?string, array<string, string>): ?Principal)|null $authenticate Gets the bearer token
     *        and the headers, if neither $tokens nor $oauth has accepted them.
     * @param bool $requirePrincipal Refuses callers without a Principal, as $tokens, $authenticate and $oauth do.
     * @param RateLimit|null $rateLimit For each principal, over all calls. Anonymous callers share one.
     * @param bool $audit Logs a record of every call, refused ones too.
     * @param EventDispatcherInterface|null $events Gets an Event\CallStarted and an Event\CallFinished.
     * @param (callable(?Principal): ?Principal)|null $prepare Runs before any other code of each request and each
     *        run of a task. It may return the same caller afresh. Marked classes are then made for each call.
     * @param string|null $store A Redis or Valkey URL, for state that several hosts share. Default: in $stateDir.
     * @param int $taskWorkers Processes that may be running tasks at once.
     * @param (callable(string): void)|null $taskQueue Gets the id of each task that is ready, to pass to runTask().
     * @param bool|list<string> $toolSearch Lists a search tool and a call tool in place of all but the tools named.
     * @param Framework\Bridge|null $framework For roxy's own Laravel provider and Symfony bundle.
     *
     * @throws \InvalidArgumentException
     */
    public function __construct(
        ?Transport $transport = null,
        string $name = 'roxy',
        string $version = '1.0.0',
        ?string $title = null,
        ?string $description = null,
        ?string $websiteUrl = null,
        ?array $icons = null,
        ?string $instructions = null,
        bool $discloseInfo = true,
        ?LoggerInterface $logger = null,
        ?ContainerInterface $container = null,
        #[\SensitiveParameter]
        ?string $secret = null,
        ?string $stateDir = null,
        array $allowedOrigins = [],
        bool $strictArguments = false,
        bool $debug = false,
        ?int $pageSize = null,
        ?CacheHint $cache = null,
        bool $subscriptions = false,
        int $maxMessageBytes = 16_777_216,
        int $maxDepth = 128,
        int $maxBatchLength = 100,
        ?int $maxStreams = null,
        int $inputTimeout = 600,
        int|float|null $callTimeout = 300,
        #[\SensitiveParameter]
        ?array $tokens = null,
        ?callable $authenticate = null,
        ?OAuth $oauth = null,
        bool $requirePrincipal = false,
        ?RateLimit $rateLimit = null,
        bool $audit = false,
        ?EventDispatcherInterface $events = null,
        ?callable $prepare = null,
        #[\SensitiveParameter]
        ?string $store = null,
        int $taskWorkers = 2,
        ?callable $taskQueue = null,
        bool|array $toolSearch = false,
        ?Framework\Bridge $framework = null,
    ) {}

    /** A clone starts with the same definitions, and changes apart from its original. */
    public function __clone(): void {}

    /**
     * Registers what the attributes in Petstack\Roxy\Attribute mark, with schemas derived from the types.
     *
     * @param object|class-string ...$sources Objects, closures, or classes. A class is taken from the
     *        container, or else constructed, when it is first called.
     *
     * @throws \InvalidArgumentException If a source has no mark, or a type that cannot be served.
     */
    public function register(object|string ...$sources): static {}

    /**
     * Registers the marked classes in a directory, at any depth, and runs no other file. A name that is
     * also registered in any other way, earlier or later, goes to that definition.
     *
     * @throws \InvalidArgumentException
     */
    public function discover(string $directory): static {}

    /**
     * Registers a tool. See Tool for the parameters.
     *
     * @param array<string, mixed> $inputSchema
     * @param callable(array<string, mixed>, CallContext): mixed $handler
     * @param array<string, mixed>|null $outputSchema
     * @param array<string, string|bool>|null $annotations
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     * @param list<'model'|'app'>|null $visibility
     */
    public function tool(
        string $name,
        string $description,
        array $inputSchema,
        callable $handler,
        ?string $title = null,
        ?array $outputSchema = null,
        ?array $annotations = null,
        ?array $icons = null,
        ?array $meta = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
        Task|bool|null $task = null,
        ?string $view = null,
        ?array $visibility = null,
    ): static {}

    /**
     * Registers a tool whose handler is built by $factory at its first call.
     *
     * @param array<string, mixed> $inputSchema
     * @param callable(): callable $factory
     * @param array<string, mixed>|null $outputSchema
     * @param array<string, string|bool>|null $annotations
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     * @param list<'model'|'app'>|null $visibility
     */
    public function lazyTool(
        string $name,
        string $description,
        array $inputSchema,
        callable $factory,
        ?string $title = null,
        ?array $outputSchema = null,
        ?array $annotations = null,
        ?array $icons = null,
        ?array $meta = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
        Task|bool|null $task = null,
        ?string $view = null,
        ?array $visibility = null,
    ): static {}

    /**
     * Registers a resource. See Resource for the parameters.
     *
     * @param callable(string, CallContext): mixed $handler
     * @param array<string, mixed>|null $annotations
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function resource(
        string $uri,
        string $name,
        callable $handler,
        ?string $title = null,
        ?string $description = null,
        ?string $mimeType = null,
        ?int $size = null,
        ?array $annotations = null,
        ?array $icons = null,
        ?array $meta = null,
        ?CacheHint $cache = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
        ?View $view = null,
    ): static {}

    /**
     * Registers a resource whose handler is built by $factory at its first read.
     *
     * @param callable(): callable $factory
     * @param array<string, mixed>|null $annotations
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function lazyResource(
        string $uri,
        string $name,
        callable $factory,
        ?string $title = null,
        ?string $description = null,
        ?string $mimeType = null,
        ?int $size = null,
        ?array $annotations = null,
        ?array $icons = null,
        ?array $meta = null,
        ?CacheHint $cache = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
        ?View $view = null,
    ): static {}

    /**
     * Registers a family of resources. See ResourceTemplate for the parameters.
     *
     * @param callable(string, array<string, string|list<string>>, CallContext): mixed $handler
     * @param array<string, list<string>|\Closure>|null $completions
     * @param array<string, mixed>|null $annotations
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function resourceTemplate(
        string $uriTemplate,
        string $name,
        callable $handler,
        ?string $title = null,
        ?string $description = null,
        ?string $mimeType = null,
        ?array $completions = null,
        ?array $annotations = null,
        ?array $icons = null,
        ?array $meta = null,
        ?CacheHint $cache = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
    ): static {}

    /**
     * Registers a prompt. See Prompt for the parameters.
     *
     * @param callable(array<string, string>, CallContext): mixed $handler
     * @param list<PromptArgument> $arguments
     * @param array<string, list<string>|\Closure>|null $completions
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function prompt(
        string $name,
        callable $handler,
        ?string $title = null,
        ?string $description = null,
        array $arguments = [],
        ?array $completions = null,
        ?array $icons = null,
        ?array $meta = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
    ): static {}

    /**
     * Registers a prompt whose handler is built by $factory at its first use.
     *
     * @param callable(): callable $factory
     * @param list<PromptArgument> $arguments
     * @param array<string, list<string>|\Closure>|null $completions
     * @param list<Icon>|null $icons
     * @param array<string, mixed>|null $meta
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function lazyPrompt(
        string $name,
        callable $factory,
        ?string $title = null,
        ?string $description = null,
        array $arguments = [],
        ?array $completions = null,
        ?array $icons = null,
        ?array $meta = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
    ): static {}

    /** Once the server has begun to serve, adding or removing a definition is announced to clients. */
    public function addTool(Tool $tool): static {}

    public function addResource(Resource $resource): static {}

    public function addResourceTemplate(ResourceTemplate $template): static {}

    public function addPrompt(Prompt $prompt): static {}

    /** Removing what is not registered does nothing. */
    public function removeTool(string $name): static {}

    public function removeResource(string $uri): static {}

    public function removeResourceTemplate(string $uriTemplate): static {}

    public function removePrompt(string $name): static {}

    /** Adds a source of definitions. It is asked after the registered ones and earlier providers. */
    public function addProvider(Provider $provider): static {}

    /**
     * Wraps every handler. The first one added is outermost.
     *
     * @param callable(Invocation, \Closure(array<string, mixed>|null=): Result): mixed $middleware
     *        Calls the closure to go on, with other arguments if it likes, and returns what a handler would.
     */
    public function middleware(callable $middleware): static {}

    /**
     * Answers a custom JSON-RPC method or notification, or overrides a standard one.
     * `initialize`, `subscriptions/listen` and `notifications/cancelled` cannot be overridden.
     *
     * @param callable(array<string, mixed>, CallContext): (array<string, mixed>|object|null) $handler
     *        Gets the params without `_meta`, and returns the members of the result.
     * @param array<string, mixed>|null $paramsSchema Params that fail it get error -32602.
     * @param string|null $extension A declared extension; clients that lack it get error -32021.
     * @param list<string>|null $scopes
     * @param (callable(Principal, CallContext): bool)|null $authorize
     */
    public function method(
        string $name,
        callable $handler,
        ?array $paramsSchema = null,
        ?string $extension = null,
        ?array $scopes = null,
        ?callable $authorize = null,
        ?RateLimit $rateLimit = null,
    ): static {}

    /**
     * Declares an extension in the server's capabilities.
     *
     * @param string $id Has a vendor prefix, such as com.example/audit.
     * @param array<string, mixed> $settings
     */
    public function extension(string $id, array $settings = []): static {}

    /** Tells listening clients that the list of tools changed. Any process may call this. */
    public function notifyToolsChanged(): void {}

    public function notifyResourcesChanged(): void {}

    public function notifyPromptsChanged(): void {}

    /** Tells the clients that subscribed to $uri to read it again. Any process may call this. */
    public function notifyResourceUpdated(string $uri): void {}

    /**
     * Under a web SAPI, answers the current HTTP request. Under the CLI, serves stdio until its
     * input ends. With a custom Transport, answers one message from it.
     */
    public function run(?Principal $principal = null): void {}

    /**
     * Serves HTTP at /mcp until SIGTERM or SIGINT, with a pool of workers that each run this script again.
     * In a worker it never returns. SIGHUP replaces the workers without dropping a request.
     *
     * @param string $address host:port, or unix:/path/to/socket. Port 0 picks a free one.
     * @param int|null $workers Default: one for each core, and at least two.
     * @param bool $public True allows an address other than loopback with no authentication.
     * @param bool|list<string> $watch Reloads when a file changes: true for the files that the script has
     *        loaded, or the directories to watch as well. For development.
     * @param int $maxInFlight Requests that are running or waiting for a worker. More get 503.
     * @param int|null $maxRequests A worker is replaced after this many.
     * @param int|null $maxMemoryBytes A worker is replaced once PHP uses this much. Default: 80% of memory_limit.
     * @param int|float $readTimeout Seconds that a client has to send its headers, and again its body.
     * @param int|float $idleTimeout Seconds that a connection may go unused, or its client not read.
     * @param int|float $drainTimeout Seconds that running calls have to finish at shutdown.
     * @param string|null $metrics Another address, at which /metrics is served to Prometheus.
     *
     * @throws \RuntimeException If the address cannot be bound, or a worker fails to start.
     */
    public function listen(
        string $address = '127.0.0.1:8080',
        ?int $workers = null,
        bool $public = false,
        bool|array $watch = false,
        int $maxInFlight = 1024,
        ?int $maxRequests = null,
        ?int $maxMemoryBytes = null,
        int|float $readTimeout = 30,
        int|float $idleTimeout = 120,
        int|float $drainTimeout = 30,
        ?string $metrics = null,
    ): void {}

    /**
     * Answers one message; a notification gets ''. It authenticates nobody. It checks Origin if the
     * message is the body of the current request.
     */
    public function handleRaw(string $json, ?Principal $principal = null): string {}

    /** Answers one request of the Streamable HTTP transport. */
    public function handleHttp(HttpRequest $request, ?Principal $principal = null): HttpResponse {}

    /**
     * Runs a task that $taskQueue was given, until it ends or asks for input.
     *
     * @return bool False if it needed no run: it has one, has ended or has expired.
     *
     * @throws \RuntimeException If the store cannot be used.
     */
    public function runTask(string $id): bool {}

    public function registry(): Registry {}
}
