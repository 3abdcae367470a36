from datetime import datetime


def reply(client, history):
    instructions = f"You are helpful. It is {datetime.now()}."
    return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
