<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** Starts nginx with its default buffering. */
final class Nginx
{
    /** Passes every request to one script. */
    public static function start(App $app, string $address, string $fastCgiSocket): Child
    {
        return self::serve($app, $address, location: <<<NGINX
            location / {
                client_max_body_size 64m;
                include /etc/nginx/fastcgi_params;
                fastcgi_param SCRIPT_FILENAME "{$app->script}";
                fastcgi_pass unix:{$fastCgiSocket};
            }
            NGINX);
    }

    /**
     * Passes requests to the hosts in turn, and to the next when one cannot be reached.
     *
     * @param list<string> $hosts
     */
    public static function balance(App $app, string $address, array $hosts): Child
    {
        $servers = implode(' ', array_map(static fn(string $host): string => "server {$host} max_fails=0;", $hosts));
        $location = 'location / { proxy_pass http://hosts; proxy_buffering off; add_header X-Host $upstream_addr always; }';

        return self::serve($app, $address, $location, upstream: "upstream hosts { {$servers} }");
    }

    /** @param string $location A whole `location` block. */
    public static function serve(App $app, string $address, string $location, string $upstream = ''): Child
    {
        $folder = $app->workspace->path;
        // Started by root, workers would become `nobody`, who cannot enter the workspace.
        $user = posix_geteuid() === 0 ? 'user root;' : '';
        $configuration = $app->workspace->write('nginx.conf', <<<NGINX
            {$user}
            daemon off;
            pid {$folder}/nginx.pid;
            events {}
            http {
                access_log off;
                client_body_temp_path {$folder}/nginx;
                fastcgi_temp_path {$folder}/nginx;
                proxy_temp_path {$folder}/nginx;
                scgi_temp_path {$folder}/nginx;
                uwsgi_temp_path {$folder}/nginx;
                {$upstream}
                server {
                    listen {$address};
                    {$location}
                }
            }
            NGINX);

        return $app->spawn(['/usr/sbin/nginx', '-e', 'stderr', '-c', $configuration]);
    }
}
