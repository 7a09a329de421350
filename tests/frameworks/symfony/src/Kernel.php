<?php

declare(strict_types=1);

namespace App;

use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;

final class Kernel extends \Symfony\Component\HttpKernel\Kernel
{
    use MicroKernelTrait;

    public static function fromDotEnv(): self
    {
        $_ENV += parse_ini_file(dirname(__DIR__) . '/.env', scanner_mode: INI_SCANNER_RAW);

        return new self($_ENV['APP_ENV'], debug: ($_ENV['APP_DEBUG'] ?? null) === 'true');
    }
}
