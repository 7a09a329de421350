<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// The PHP-FPM shape: build the whole catalog, answer one message, throw it all away.

$call = static function (int $tools): Outcome {
    $code = new CatalogCode($tools);
    $json = Workload::request('tools/call', Workload::ADD);

    return Race::againstPlain(
        $code->compile("{$code->roxyServer()}->handleRaw(\$json)", $json),
        $code->compile("Plain::text({$code->plainHandlers()}, \$json)", $json),
        target: 0.5,
    );
};

$list = static function (int $tools): Outcome {
    $code = new CatalogCode($tools);
    $json = Workload::request('tools/list');

    return Race::againstPlain(
        $code->compile("{$code->roxyServer()}->handleRaw(\$json)", $json),
        $code->compile("Plain::toolList({$code->plainDefinitions()}, \$json)", $json),
        target: 2,
    );
};

return [
    'catalog_add' => static fn(): Outcome => $call(Catalog::SIZE),
    'catalog_list' => static fn(): Outcome => $list(Catalog::SIZE),
    'catalog_2000_add' => static fn(): Outcome => $call(2000),
    'catalog_2000_list' => static fn(): Outcome => $list(2000),
];
