<?php

declare(strict_types=1);

// Installing WordPress would otherwise send mail and make HTTP requests.

add_filter('pre_http_request', static fn() => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_false');
