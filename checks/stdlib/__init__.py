"""What built-ins and common libraries do to strings, containers, JSON, clocks and templates."""
