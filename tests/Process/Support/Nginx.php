<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Process\Support;

/** Starts nginx with its default buffering, passing every request to one script. */
final class Nginx
{
    public static function start(App $app, string $address, string $fastCgiSocket): Child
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
                client_max_body_size 64m;
                client_body_temp_path {$folder}/nginx;
                fastcgi_temp_path {$folder}/nginx;
                proxy_temp_path {$folder}/nginx;
                scgi_temp_path {$folder}/nginx;
                uwsgi_temp_path {$folder}/nginx;
                server {
                    listen {$address};
                    location / {
                        include /etc/nginx/fastcgi_params;
                        fastcgi_param SCRIPT_FILENAME "{$app->script}";
                        fastcgi_pass unix:{$fastCgiSocket};
                    }
                }
            }
            NGINX);

        return $app->spawn(['/usr/sbin/nginx', '-e', 'stderr', '-c', $configuration]);
    }
}
