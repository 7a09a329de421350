//! An MCP client that blocks its caller. It knows nothing of PHP.
