<?php

declare(strict_types=1);

namespace Petstack\Roxy\Benches;

// Tool search on a server that is already built. The baseline is listing the same catalog, which it replaces.

use Petstack\Roxy\Server;

return [
    'search_2000' => static function (): Outcome {
        [$searched, $listed, $tools] = [new Server(toolSearch: true), new Server(), Catalog::tools(2000)];
        foreach (json_decode(json_encode($tools), associative: true) as $tool) {
            $searched->tool(...$tool, handler: strlen(...));
            $listed->tool(...$tool, handler: strlen(...));
        }
        $search = Workload::request('tools/call', [
            'name' => 'search_tools',
            'arguments' => ['query' => 'adding two numbers'],
        ]);
        $list = Workload::request('tools/list');
        if ((json_decode($searched->handleRaw($search))->result->structuredContent->tools[0]->name ?? null) !== 'add') {
            throw new \RuntimeException('the search did not find the tool');
        }

        return Outcome::speedup(
            ...Race::time(
                static fn(): string => $searched->handleRaw($search),
                static fn(): string => $listed->handleRaw($list),
            ),
            target: 1,
        );
    },
];
