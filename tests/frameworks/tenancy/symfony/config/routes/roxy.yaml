mcp:
    host: '{tenant}.shop.test'
    path: /api/{_locale}/{end}
    controller: roxy.controller.default
