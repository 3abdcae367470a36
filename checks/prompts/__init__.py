"""Where prompts are sent, how each is laid out, and which sources end up in its cached prefix."""
