from context import local_time

LANGUAGES = {"English", "French", "German"}


def build_instructions(policy):
    sections = [
        f"You are a support agent. It is {local_time()}.",
        "You answer in " + ", ".join(LANGUAGES) + ".",
        policy,
    ]
    return "\n\n".join(sections)
