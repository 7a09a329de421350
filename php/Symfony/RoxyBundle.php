<?php

declare(strict_types=1);

namespace Petstack\Roxy\Symfony;

use Petstack\Roxy\Symfony\DependencyInjection\FirewallsPass;
use Petstack\Roxy\Symfony\DependencyInjection\MarkedServicesPass;
use Petstack\Roxy\Symfony\DependencyInjection\ServiceClassesPass;
use Petstack\Roxy\Symfony\DependencyInjection\ThrottlesPass;
use Symfony\Component\DependencyInjection\Compiler\PassConfig;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\HttpKernel\Bundle\Bundle;

final class RoxyBundle extends Bundle
{
    #[\Override]
    public function build(ContainerBuilder $container): void
    {
        MarkedServicesPass::autoconfigure($container);
        $container->addCompilerPass(new FirewallsPass());
        $container->addCompilerPass(new MarkedServicesPass());
        $container->addCompilerPass(new ThrottlesPass());
        $container->addCompilerPass(new ServiceClassesPass(), PassConfig::TYPE_BEFORE_REMOVING);
    }
}
